//! Facts about a file that cost its reader.

use serde::{Deserialize, Serialize};

use super::clients::{CLAUDE_ON_DEMAND_CHARACTERS, CODEX_BYTES, Client, FileKind, LimitUse, Loaded};
use super::reading::Passage;
use super::{fences, header};
use crate::document::text::grouped;
use crate::document::{Document, Encoding, text};
use crate::host::{Files, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum NoticeCode {
    SizeLimit,
    SizeAdvice,
    MissingImport,
    DuplicateRule,
    Encoding,
    SkillHeader,
    NotLoaded,
    NestedFence,
    NotEnglish,
}

impl NoticeCode {
    pub const ALL: [Self; 9] = [
        Self::SizeLimit,
        Self::SizeAdvice,
        Self::MissingImport,
        Self::DuplicateRule,
        Self::Encoding,
        Self::SkillHeader,
        Self::NotLoaded,
        Self::NestedFence,
        Self::NotEnglish,
    ];

    pub fn code(self) -> &'static str {
        match self {
            Self::SizeLimit => "size-limit",
            Self::SizeAdvice => "size-advice",
            Self::MissingImport => "missing-import",
            Self::DuplicateRule => "duplicate-rule",
            Self::Encoding => "encoding",
            Self::SkillHeader => "skill-header",
            Self::NotLoaded => "not-loaded",
            Self::NestedFence => "nested-fence",
            Self::NotEnglish => "not-english",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Self::SizeLimit => "A client stops reading before the end",
            Self::SizeAdvice => "Longer than a client's makers advise",
            Self::MissingImport => "An import names no file",
            Self::DuplicateRule => "A rule is stated twice",
            Self::Encoding => "Clients may misread the encoding",
            Self::SkillHeader => "A skill's header is out of bounds",
            Self::NotLoaded => "The client does not load this file",
            Self::NestedFence => "A code fence ends earlier than it seems to",
            Self::NotEnglish => "Prose that is not English was left unclassified",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Notice {
    pub code: NoticeCode,
    pub line: usize,
    pub message: String,
    /// The block that a comment would silence it at.
    #[serde(skip)]
    pub(super) block: Option<usize>,
}

impl Notice {
    pub(super) fn new(code: NoticeCode, line: usize, message: impl Into<String>) -> Self {
        Self { code, line, message: message.into(), block: None }
    }

    pub(super) fn at(
        code: NoticeCode,
        document: &Document,
        block: usize,
        offset: usize,
        message: String,
    ) -> Self {
        Self { code, line: document.position(offset).line, message, block: Some(block) }
    }
}

pub(super) fn cut(client: Client, document: &Document, loaded: &Loaded) -> Option<Notice> {
    let cut_at = loaded.cut_at?;
    let limit = match (client, loaded.spent_above.as_slice()) {
        (Client::Codex, []) => format!("reads {} bytes", grouped(CODEX_BYTES)),
        (Client::Codex, above) => {
            let names: Vec<&str> = above.iter().map(|(file, _)| file.as_str()).collect();
            let spent = grouped(above.iter().map(|(_, bytes)| bytes).sum::<usize>());
            format!(
                "reads {} bytes in all, of which {spent} go to {}",
                grouped(CODEX_BYTES),
                names.join(" and ")
            )
        }
        _ => {
            format!("reads {} characters of a file loaded on demand", grouped(CLAUDE_ON_DEMAND_CHARACTERS))
        }
    };
    let name = |section: &super::clients::CutSection| {
        format!("{}\"{}\"", if section.whole { "" } else { "the end of " }, section.name)
    };
    let mut sections: Vec<String> = loaded.cut_sections.iter().take(6).map(name).collect();
    if loaded.cut_sections.len() > 6 {
        sections.push(format!("and {} more", loaded.cut_sections.len() - 6));
    }
    let message = format!(
        "{} {limit}, so it never sees the last {} bytes here: {}. Shorten the file, or move what matters up.",
        client.name(),
        grouped(document.text().len() - cut_at),
        sections.join(", "),
    );
    Some(Notice::new(NoticeCode::SizeLimit, document.position(cut_at).line, message))
}

pub(super) fn over_advice(limit: &LimitUse) -> Option<Notice> {
    let line = limit.passed_at_line.filter(|_| !limit.cuts)?;
    let (used, amount, unit) = (grouped(limit.used), grouped(limit.limit), limit.unit.name());
    let advice = if limit.owner == Client::Copilot.name() {
        format!("Copilot's code review may read only the first {amount}")
    } else {
        format!("the advice for {} is at most {amount}", limit.owner)
    };
    let message =
        format!("The file has {used} {unit}; {advice}. Move what is seldom needed to another file.");
    Some(Notice::new(NoticeCode::SizeAdvice, line, message))
}

pub(super) fn missing_imports(file: &str, document: &Document, files: &dyn Files) -> Vec<Notice> {
    // What lies in a home folder differs from one machine to the next.
    let imports =
        document.imports().into_iter().filter(|import| import.certain && !import.path.starts_with('~'));
    imports
        .filter(|import| matches!(files.stat(&path::join(path::parent(file), &import.path)), Ok(None)))
        .map(|import| {
            let message = format!(
                "@{} names no file, so nothing is imported. Correct the path, or put it in backticks.",
                text::clip(&import.path, 120)
            );
            Notice::at(NoticeCode::MissingImport, document, import.block, import.span.start, message)
        })
        .collect()
}

pub(super) fn encoding(document: &Document) -> Option<Notice> {
    let message = match document.encoding() {
        Encoding::Utf8 { bom } if !bom || document.frontmatter().is_none() => return None,
        Encoding::Utf8 { .. } => {
            "A byte order mark (BOM) stands before the frontmatter, and some loaders then skip the skill or rule."
        }
        Encoding::Utf16 { .. } => "The file is UTF-16, which clients that expect UTF-8 cannot read.",
        Encoding::Windows1252 => {
            "The file is not valid UTF-8. It was read as Windows-1252 (Latin-1); clients will garble its accents."
        }
    };
    Some(Notice::new(NoticeCode::Encoding, 1, format!("{message} Save it as UTF-8 without a BOM.")))
}

pub(super) fn skill_header(file: &str, document: &Document) -> Vec<Notice> {
    let notice = |key: &str, message: String| {
        Notice::new(NoticeCode::SkillHeader, header::line(document, key), message)
    };
    if document.frontmatter().is_none() {
        let message =
            "A skill needs frontmatter with a name and a description. Add it between two --- lines.";
        return vec![notice("name", message.to_owned())];
    }
    let length = |key| header::value(document, key).map_or(0, |value| value.chars().count());
    let mut notices = Vec::new();
    for (key, required, most) in
        [("name", true, 64), ("description", true, 1024), ("compatibility", false, 500)]
    {
        match length(key) {
            0 if required => notices.push(notice(key, format!("The skill has no {key}. Add one."))),
            found if found > most => {
                let (found, most) = (grouped(found), grouped(most));
                notices.push(notice(
                    key,
                    format!("The {key} has {found} characters; the limit is {most}. Shorten it."),
                ));
            }
            _ => {}
        }
    }
    if length("when_to_use") > 0 && length("description") + length("when_to_use") > 1536 {
        let message =
            "Claude Code cuts description and when_to_use at 1,536 characters together. Shorten them.";
        notices.push(notice("when_to_use", message.to_owned()));
    }
    let name = header::value(document, "name").filter(|name| (1..=64).contains(&name.chars().count()));
    notices.extend(name.and_then(|name| name_fault(file, &name)).map(|message| notice("name", message)));
    notices
}

fn name_fault(file: &str, name: &str) -> Option<String> {
    let is_part =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    let folder = path::file_name(path::parent(file));
    if !name.split('-').all(is_part) {
        Some(format!(
            "The name \"{name}\" may hold only lower-case letters, digits and single hyphens. Rename it."
        ))
    } else if FileKind::of(file) == Some(FileKind::Skill) && !folder.is_empty() && folder != name {
        Some(format!("The name \"{name}\" differs from its folder, \"{folder}\". Make them the same."))
    } else {
        None
    }
}

pub(super) fn not_loaded(kind: FileKind, client: Option<Client>) -> Option<Notice> {
    let message = match (kind, client) {
        (FileKind::CursorStray, _) => {
            "Cursor ignores .md files in .cursor/rules. Rename it to end in .mdc.".to_owned()
        }
        (_, Some(client)) => {
            format!("{} does not load this file by default, so its rules do not apply there.", client.name())
        }
        _ => return None,
    };
    Some(Notice::new(NoticeCode::NotLoaded, 1, message))
}

pub(super) fn nested_fences(document: &Document) -> impl Iterator<Item = Notice> {
    fences::misnested(document).into_iter().map(|fence| {
        let message = format!(
            "This fence holds another on line {}, so prose and code may be swapped from here on. Give the outer \
             fence four backticks.",
            document.position(fence.prose.end).line
        );
        Notice::at(NoticeCode::NestedFence, document, fence.block, document.blocks()[fence.block].span.start, message)
    })
}

pub(super) fn not_english(document: &Document, passages: &[Passage]) -> Option<Notice> {
    let mut foreign = passages.iter().flat_map(|passage| &passage.lines).filter(|line| line.foreign);
    let line = document.position(foreign.next()?.sentence.span.start).line;
    let message = format!(
        "The detector reads only English. It did not classify {} in another language, so all count as preserve.",
        text::count(1 + foreign.count(), "sentence")
    );
    Some(Notice::new(NoticeCode::NotEnglish, line, message))
}
