//! Asking the writer for edits.

use serde::Deserialize;

use super::change::{Change, Op};
use super::extract;
use crate::Result;
use crate::document::{Document, Span};
use crate::guard::{Passages, Standing};
use crate::model::{self, Models, Prompt, Role, schema};

const LOCKED: [char; 2] = ['⟦', '⟧'];
const TESTED: [char; 2] = ['⟪', '⟫'];

#[derive(Deserialize)]
struct Reply {
    edits: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    blocks: Vec<String>,
    op: Op,
    text: String,
    #[serde(default)]
    file: String,
    #[serde(default)]
    reason: String,
}

pub(super) struct Writer<'a> {
    pub models: &'a Models,
    pub document: &'a Document,
    pub may_extract: bool,
}

impl Writer<'_> {
    /// The edits that the writer makes when given `task`.
    pub async fn ask(&self, passages: &Passages<'_>, task: String) -> Result<Vec<Change>> {
        let extract = if self.may_extract { include_str!("writer-extract.md") } else { "" };
        let shared = format!(
            "{}\n{extract}\n{}",
            include_str!("writer.md"),
            model::fence("file", &self.marked(passages))
        );
        let prompt = Prompt::new(Role::Writer, shared, task, self.schema()).max_tokens(16_000);
        let read = |reply: &Reply| {
            reply.edits.iter().map(|edit| self.change(edit)).collect::<std::result::Result<Vec<_>, _>>()
        };
        let reply = self.models.ask::<Reply>(&prompt, |reply| read(reply).map(drop)).await?;
        Ok(read(&reply.value).unwrap_or_default())
    }

    fn change(&self, edit: &Written) -> std::result::Result<Change, String> {
        let index = |name: &String| {
            let number = name.trim_matches(['[', ']']).trim_start_matches('b').parse().ok();
            number
                .filter(|&block: &usize| block < self.document.blocks().len())
                .ok_or(format!("There is no block {name:?}."))
        };
        let indexes = edit.blocks.iter().map(index).collect::<std::result::Result<Vec<_>, _>>()?;
        let (Some(first), Some(last)) = (indexes.iter().min(), indexes.iter().max()) else {
            return Err("An edit names no block.".to_owned());
        };
        if edit.op == Op::Extract && !self.may_extract {
            return Err("`extract` is not one of the ops.".to_owned());
        }
        let is_our_mark =
            |c: char| (LOCKED.contains(&c) || TESTED.contains(&c)) && !self.document.text().contains(c);
        Ok(Change {
            blocks: *first..last + 1,
            op: edit.op,
            text: edit.text.replace(is_our_mark, ""),
            file: edit.file.clone(),
            reason: edit.reason.clone(),
            ..Change::default()
        })
    }

    fn marked(&self, passages: &Passages) -> String {
        let (document, mut marked) = (self.document, String::new());
        for (index, block) in document.blocks().iter().enumerate() {
            let opens_section = document.sections()[block.section].blocks.start == index;
            let movable =
                self.may_extract && opens_section && extract::is_movable(document, passages, block.section);
            marked += &format!("[b{index}]{}\n", if movable { " (movable)" } else { "" });
            let mut at = document.text()[..block.span.start].trim_end_matches([' ', '\t']).len();
            for passage in passages.in_blocks(&(index..index + 1)) {
                let [open, close] = match passage.standing {
                    Standing::Locked(_) => LOCKED,
                    Standing::Tested => TESTED,
                    Standing::Free => continue,
                };
                marked += &format!(
                    "{}{open}{}{close}",
                    document.slice(&(at..passage.span.start)),
                    document.slice(&passage.span)
                );
                at = passage.span.end;
            }
            marked += &format!("{}\n", document.slice(&(at..block.span.end)));
        }
        marked.replace("\r\n", "\n")
    }

    fn schema(&self) -> serde_json::Value {
        let ops = Op::ALL.map(Op::name);
        let mut fields = vec![
            ("blocks", schema::array(schema::string())),
            ("op", schema::one_of(&ops[..ops.len() - usize::from(!self.may_extract)])),
            ("text", schema::string()),
            ("reason", schema::string()),
        ];
        fields.extend(self.may_extract.then(|| ("file", schema::string())));
        schema::object(&[("edits", schema::array(schema::object(&fields)))])
    }
}

/// The writer's own name for a run of blocks.
pub(super) fn block_names(blocks: &Span) -> String {
    match blocks.len() {
        1 => format!("b{}", blocks.start),
        _ => format!("b{} to b{}", blocks.start, blocks.end - 1),
    }
}

/// Edits as the writer is reminded of them, each with what went wrong.
pub(super) fn listing<'a>(label: &str, edits: impl IntoIterator<Item = (&'a Change, &'a str)>) -> String {
    let entry = |(change, trouble): (&Change, &str)| {
        let text = serde_json::Value::from(change.text.as_str());
        format!("{} ({}), text {text}\n{trouble}", block_names(&change.blocks), change.op.name())
    };
    model::fence(label, &edits.into_iter().map(entry).collect::<Vec<_>>().join("\n\n"))
}
