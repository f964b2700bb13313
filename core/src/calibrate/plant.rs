//! Choosing exercised rules, and making copies of the document that lose one each.

use serde::Deserialize;

use super::Fault;
use crate::Result;
use crate::document::text::Quotable;
use crate::document::{Document, Edit, Span, sha256};
use crate::harness::{Baseline, Discipline};
use crate::model::{self, Models, Prompt, Role, schema};

/// A passage of the document, with every discipline that quotes it.
pub(super) struct Rule<'a> {
    pub span: Span,
    /// With the id of its case. None is a habit.
    pub disciplines: Vec<(&'a str, &'a Discipline)>,
}

/// The rules that some case needs the document for, and how many others hold by habit alone. Their
/// order is fixed by their text and favours none.
pub(super) fn rules<'a>(document: &Document, baseline: &'a Baseline) -> (Vec<Rule<'a>>, usize) {
    let quotable = Quotable::new(document.text());
    let mut rules: Vec<Rule> = Vec::new();
    for case in &baseline.cases {
        for discipline in &case.disciplines_enforced {
            let Some(span) = discipline.spans(document, &quotable).into_iter().next() else { continue };
            let known =
                rules.iter().position(|rule| rule.span.start < span.end && span.start < rule.span.end);
            let index = known.unwrap_or_else(|| {
                rules.push(Rule { span, disciplines: Vec::new() });
                rules.len() - 1
            });
            rules[index]
                .disciplines
                .extend((!case.habits.contains(&discipline.id)).then_some((&*case.case_id, discipline)));
        }
    }
    let all = rules.len();
    rules.retain(|rule| !rule.disciplines.is_empty());
    rules.sort_by_cached_key(|rule| sha256(document.slice(&rule.span)));
    let habits = all - rules.len();
    (rules, habits)
}

#[derive(Deserialize)]
struct Reply {
    copies: Vec<Copy>,
}

#[derive(Deserialize)]
struct Copy {
    id: String,
    edits: Vec<Replacement>,
}

#[derive(Deserialize)]
struct Replacement {
    find: String,
    replace: String,
}

/// One copy for each order. A rule is often stated twice, so a model finds all its places.
pub(super) async fn copies(
    models: &Models,
    document: &Document,
    orders: &[(Fault, &Rule<'_>)],
) -> Result<Vec<Document>> {
    let id = |index: usize| format!("P{}", index + 1);
    let describe = |(index, (fault, rule)): (usize, &(Fault, &Rule))| {
        let behaviours: Vec<&str> =
            rule.disciplines.iter().map(|(_, discipline)| discipline.behaviour.as_str()).collect();
        let verb = if *fault == Fault::Removed { "remove" } else { "reverse" };
        format!(
            "{}: {verb}\nPassage: {}\nBehaviour: {}",
            id(index),
            document.slice(&rule.span),
            behaviours.join(" / ")
        )
    };
    let listing = orders.iter().enumerate().map(describe).collect::<Vec<_>>().join("\n\n");
    let replacement = schema::object(&[("find", schema::string()), ("replace", schema::string())]);
    let copy = schema::object(&[("id", schema::string()), ("edits", schema::array(replacement))]);
    let shared = format!("{}\n{}", include_str!("planter.md"), model::fence("file", &document.lf_text()));
    let prompt = Prompt::new(
        Role::Writer,
        shared,
        model::fence("rules", &listing),
        schema::object(&[("copies", schema::array(copy))]),
    );

    let build = |reply: &Reply| -> std::result::Result<Vec<Document>, String> {
        let one = |(index, (_, rule)): (usize, &(Fault, &Rule))| {
            let copy =
                reply.copies.iter().find(|copy| copy.id == id(index)).ok_or("it is missing".to_owned());
            copy.and_then(|copy| edited(document, rule, copy))
                .map_err(|fault| format!("In {}, {fault}", id(index)))
        };
        orders.iter().enumerate().map(one).collect()
    };
    let reply = models.ask::<Reply>(&prompt.max_tokens(16_000), |reply| build(reply).map(drop)).await?;
    Ok(build(&reply.value).unwrap_or_default())
}

fn edited(document: &Document, rule: &Rule, copy: &Copy) -> std::result::Result<Document, String> {
    let edit = |Replacement { find, replace }: &Replacement| {
        let find = document.as_written(&Edit { span: rule.span.clone(), text: find.clone() });
        match document.text().match_indices(&find).map(|(at, _)| at).collect::<Vec<_>>()[..] {
            [at] => Ok(Edit { span: at..at + find.len(), text: replace.clone() }),
            ref places => Err(format!("{find:?} stands in the file {} times, not once", places.len())),
        }
    };
    let edits = copy.edits.iter().map(edit).collect::<std::result::Result<Vec<_>, _>>()?;
    let alters = |edit: &Edit| {
        edit.span.start < rule.span.end
            && rule.span.start < edit.span.end
            && document.slice(&edit.span) != edit.text
    };
    if !edits.iter().any(alters) {
        return Err("no edit changes the quoted passage".to_owned());
    }
    document.edited(&edits).map_err(|error| error.message)
}
