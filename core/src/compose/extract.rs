//! A retention map made by models: the extractor quotes, the writer maps, the extractor verifies.
//! Each call has a fresh context, and the map faces the same gate as any other.

use serde::Deserialize;

use super::marking::{self, Mark, MarkChoice};
use super::retention::{Body, Comparison, Key, RetentionMap, Rewrite, quoting_faults};
use crate::Result;
use crate::document::text::{excerpt, fold_whitespace};
use crate::document::tokens_estimate;
use crate::model::{self, Models, Prompt, Role, fence, schema};

/// A generous guess at the instructions and the replies of one block's three calls.
const TOKENS_BESIDE_TEXTS: usize = 2500;

#[derive(Deserialize)]
struct Quoted {
    conditions: Vec<String>,
    non_binding: Vec<Excuse>,
}

#[derive(Deserialize)]
struct Excuse {
    quote: String,
    reason: String,
}

#[derive(Deserialize)]
struct Placed {
    conditions: Vec<Place>,
}

#[derive(Deserialize)]
struct Place {
    disposition: MarkChoice,
    span: String,
    reason: String,
}

#[derive(Deserialize)]
struct Verified {
    claims: Vec<bool>,
}

struct Extraction<'a> {
    models: &'a Models,
    comparison: Comparison<'a>,
    /// The writer's instructions and the new text, the same for every block.
    briefing: String,
    /// The new text's blocks with their whitespace folded, and all of them on one line.
    new_blocks: Vec<String>,
    new_text: String,
}

pub async fn extract(models: &Models, rewrite: &Rewrite) -> Result<RetentionMap> {
    let Rewrite { old, new, .. } = rewrite;
    let new_blocks: Vec<String> =
        (0..new.blocks().len()).map(|block| fold_whitespace(new.block_text(block))).collect();
    let extraction = Extraction {
        models,
        comparison: Comparison::new(old, new, &[]),
        briefing: format!("{}\n{}", include_str!("place.md"), fence("new file", &new.lf_text())),
        new_text: new_blocks.join(" "),
        new_blocks,
    };
    let changed = &extraction.comparison.changed;
    let each = tokens_estimate(&extraction.briefing) + TOKENS_BESIDE_TEXTS;
    models
        .announce(3 * changed.len(), changed.iter().map(|(_, key)| each + 6 * tokens_estimate(&key.0)).sum());
    let mut marks = model::all(changed.iter().map(|(block, key)| extraction.marks(*block, key))).await?;
    let entries = |marks: &[Vec<Mark>]| {
        marking::entries(changed.iter().zip(marks).map(|((_, key), marks)| (key.clone(), marks.as_slice())))
    };

    // Whether a span moved depends on the renames, which are known only now.
    let mapped = Comparison::new(old, new, &entries(&marks));
    for ((block, _), marks) in changed.iter().zip(&mut marks) {
        for mark in marks.iter_mut().filter(|mark| mark.choice == MarkChoice::Kept) {
            if let Some(why) = mapped.span_alteration(*block, &mark.span) {
                (mark.choice, mark.reason) = (MarkChoice::Changed, format!("The words are kept, but {why}."));
            }
        }
    }

    let (extractor, writer) = (models.name(Role::Extractor), models.name(Role::Writer));
    let context = if extractor == writer { ", the writer's own model, in a fresh context" } else { "" };
    Ok(RetentionMap {
        extracted_by: format!("model {extractor} (extractor{context})"),
        mapped_by: format!("model {writer} (writer)"),
        blocks: entries(&marks),
        ..rewrite.blank_map()
    })
}

impl Extraction<'_> {
    async fn marks(&self, block: usize, key: &Key) -> Result<Vec<Mark>> {
        let shown = format!("{}\n\n{}", fence("headings", &key.1.join(" > ")), fence("old block", &key.0));
        let mut marks = self.quote(block, key, &shown).await?;
        self.place(&shown, &mut marks).await?;
        self.verify(&shown, &mut marks).await?;
        Ok(marks)
    }

    async fn quote(&self, block: usize, key: &Key, shown: &str) -> Result<Vec<Mark>> {
        let excuse = schema::object(&[("quote", schema::string()), ("reason", schema::string())]);
        let shape = schema::object(&[
            ("conditions", schema::array(schema::string())),
            ("non_binding", schema::array(excuse)),
        ]);
        let marks = |reply: &Quoted| -> Vec<Mark> {
            let conditions =
                reply.conditions.iter().map(|quote| Mark { quote: quote.clone(), ..Mark::default() });
            let exempt = |Excuse { quote, reason }: &Excuse| Mark {
                quote: quote.clone(),
                choice: MarkChoice::NonBinding,
                reason: reason.clone(),
                ..Mark::default()
            };
            conditions.chain(reply.non_binding.iter().map(exempt)).collect()
        };
        let old = self.comparison.old;
        let covers = |reply: &Quoted| {
            let entry = marking::entries([(key.clone(), marks(reply).as_slice())].into_iter())
                .pop()
                .unwrap_or_default();
            let faults = quoting_faults(&Body::of(old, block), &entry);
            if entry.conditions.is_empty() && old.blocks()[block].level == 0 {
                Err("it has no condition".to_owned())
            } else if faults.is_empty() {
                Ok(())
            } else {
                Err(faults.into_iter().map(|fault| fault.message).collect::<Vec<_>>().join(" "))
            }
        };
        let prompt =
            Prompt::new(Role::Extractor, include_str!("quote.md").to_owned(), shown.to_owned(), shape);
        Ok(marks(&self.models.ask(&prompt, covers).await?.value))
    }

    async fn place(&self, shown: &str, marks: &mut [Mark]) -> Result<()> {
        let conditions: Vec<&mut Mark> =
            marks.iter_mut().filter(|mark| mark.choice != MarkChoice::NonBinding).collect();
        if conditions.is_empty() {
            return Ok(());
        }
        let disposition = schema::one_of(&["kept", "changed", "dropped"]);
        let place = schema::object(&[
            ("disposition", disposition),
            ("span", schema::string()),
            ("reason", schema::string()),
        ]);
        let specific = format!(
            "{shown}\n\n{}",
            numbered("conditions", conditions.iter().map(|mark| mark.quote.clone()))
        );
        let prompt = Prompt::new(
            Role::Writer,
            self.briefing.clone(),
            specific,
            schema::object(&[("conditions", schema::array(place))]),
        );
        let sound = |reply: &Placed| {
            one_each(reply.conditions.len(), conditions.len())?;
            reply.conditions.iter().try_for_each(|place| self.check_place(place))
        };
        let placed = self.models.ask(&prompt, sound).await?.value;
        for (mark, Place { disposition, span, reason }) in conditions.into_iter().zip(placed.conditions) {
            let span = if disposition == MarkChoice::Dropped { String::new() } else { span };
            (mark.choice, mark.span, mark.reason) = (disposition, span, reason);
        }
        Ok(())
    }

    fn check_place(&self, Place { disposition, span, reason }: &Place) -> std::result::Result<(), String> {
        let span = fold_whitespace(span);
        match disposition {
            MarkChoice::NonBinding => Err("a disposition is kept, changed or dropped".to_owned()),
            MarkChoice::Kept | MarkChoice::Changed if span.is_empty() || !self.new_text.contains(&span) => {
                Err(format!("the span \"{}\" is not in the new file, word for word", excerpt(&span)))
            }
            MarkChoice::Changed | MarkChoice::Dropped if reason.trim().is_empty() => {
                Err("a changed or dropped condition has no reason".to_owned())
            }
            _ => Ok(()),
        }
    }

    async fn verify(&self, shown: &str, marks: &mut [Mark]) -> Result<()> {
        let claims: Vec<&mut Mark> = marks.iter_mut().filter(|mark| mark.awaits_reviewer()).collect();
        if claims.is_empty() {
            return Ok(());
        }
        let claim = |mark: &&mut Mark| {
            let span = fold_whitespace(&mark.span);
            let context = self.new_blocks.iter().find(|block| block.contains(&span)).unwrap_or(&span);
            match mark.choice {
                MarkChoice::Kept => format!("{:?} is kept as {span:?}, in the block {context:?}", mark.quote),
                _ => format!("{:?} binds nobody", mark.quote),
            }
        };
        let specific = format!("{shown}\n\n{}", numbered("claims", claims.iter().map(claim)));
        let shape = schema::object(&[("claims", schema::array(schema::boolean()))]);
        let prompt = Prompt::new(Role::Extractor, include_str!("verify.md").to_owned(), specific, shape);
        let verdicts =
            self.models.ask(&prompt, |reply: &Verified| one_each(reply.claims.len(), claims.len())).await?;
        claims.into_iter().zip(verdicts.value.claims).for_each(|(mark, verified)| mark.verified = verified);
        Ok(())
    }
}

fn numbered(label: &str, items: impl Iterator<Item = String>) -> String {
    fence(
        label,
        &items.zip(1..).map(|(item, number)| format!("{number}. {item}")).collect::<Vec<_>>().join("\n"),
    )
}

fn one_each(given: usize, wanted: usize) -> std::result::Result<(), String> {
    if given == wanted {
        Ok(())
    } else {
        Err(format!("it has {given} entries where {wanted} were asked for"))
    }
}
