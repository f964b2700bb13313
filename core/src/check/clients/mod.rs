//! How each client loads instruction files: which, when, and how much of them.

mod loaded;

use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::host::path;
pub use loaded::{CutSection, Imported, Loaded, chain, loaded};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    Claude,
    Codex,
    Cursor,
    Copilot,
    Gemini,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Loading {
    Always,
    /// When a task, a path or a folder calls for it. A skill's name and description load always.
    OnDemand,
}

/// What a file is, going by its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Agents,
    AgentsOverride,
    Claude,
    ClaudeRule,
    CursorRule,
    /// `.md` under `.cursor/rules`, which Cursor does not read.
    CursorStray,
    CursorLegacy,
    Copilot,
    CopilotScoped,
    Gemini,
    Skill,
}

impl FileKind {
    pub fn of(file: &str) -> Option<Self> {
        let name = path::file_name(file);
        let under = |folder: &str| file.starts_with(&folder[1..]) || file.contains(folder);
        Some(match name {
            "AGENTS.md" => Self::Agents,
            "AGENTS.override.md" => Self::AgentsOverride,
            "CLAUDE.md" | "CLAUDE.local.md" => Self::Claude,
            "GEMINI.md" => Self::Gemini,
            "SKILL.md" => Self::Skill,
            ".cursorrules" => Self::CursorLegacy,
            "copilot-instructions.md" if under("/.github/") => Self::Copilot,
            _ if name.ends_with(".instructions.md") && under("/.github/instructions/") => Self::CopilotScoped,
            _ if name.ends_with(".md") && under("/.claude/rules/") => Self::ClaudeRule,
            _ if name.ends_with(".mdc") && under("/.cursor/rules/") => Self::CursorRule,
            _ if name.ends_with(".md") && under("/.cursor/rules/") => Self::CursorStray,
            _ => return None,
        })
    }

    /// Also recognises a copy under another name, such as `old-agents.md`, whose limits still matter.
    pub fn resembling(file: &str) -> Option<Self> {
        let name = path::file_name(file).to_ascii_lowercase();
        let endings = [
            ("agents.md", Self::Agents),
            ("claude.md", Self::Claude),
            ("gemini.md", Self::Gemini),
            ("skill.md", Self::Skill),
            ("copilot-instructions.md", Self::Copilot),
            (".mdc", Self::CursorRule),
        ];
        Self::of(file)
            .or_else(|| endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, kind)| kind))
    }

    /// The client that the file is first of all written for.
    pub fn client(self) -> Option<Client> {
        match self {
            Self::Agents | Self::AgentsOverride => Some(Client::Codex),
            Self::Claude | Self::ClaudeRule => Some(Client::Claude),
            Self::CursorRule | Self::CursorStray | Self::CursorLegacy => Some(Client::Cursor),
            Self::Copilot | Self::CopilotScoped => Some(Client::Copilot),
            Self::Gemini => Some(Client::Gemini),
            Self::Skill => None,
        }
    }
}

/// The folder that a file gives instructions for: its own, or the one that holds its `.claude`.
fn governed_folder(file: &str) -> &str {
    match file.rfind(".claude/").filter(|&at| at == 0 || file[..at].ends_with('/')) {
        Some(at) if FileKind::of(file) != Some(FileKind::Agents) => path::parent(&file[..at + 1]),
        _ => path::parent(file),
    }
}

/// The folders above this one, nearest first. Outside the project they end at another repository's root.
fn folders_above<'a>(folder: &'a str, exists: &dyn Fn(&str) -> bool) -> Vec<&'a str> {
    let is_top = |folder: &str| match path::is_inside(folder) {
        true => folder.is_empty(),
        false => !folder.trim_end_matches('/').contains('/') || exists(&path::join(folder, ".git")),
    };
    std::iter::successors(Some(folder), |folder| (!is_top(folder)).then(|| path::parent(folder)))
        .skip(1)
        .collect()
}

fn is_at_root(file: &str, exists: &dyn Fn(&str) -> bool) -> bool {
    let above = folders_above(governed_folder(file), exists);
    let marks_root =
        |folder: &&str| [".git", path::file_name(file)].iter().any(|name| exists(&path::join(folder, name)));
    above.is_empty() || !path::is_inside(file) && !above.iter().any(marks_root)
}

impl Client {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Cursor, Self::Copilot, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Copilot => "Copilot",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// How many `@path` imports deep it goes. 0 if it leaves them as text.
    pub fn import_depth(self) -> usize {
        match self {
            Self::Claude => 4,
            Self::Gemini => 5,
            _ => 0,
        }
    }

    /// When a session started at the project root loads the file, if it does at all. Claude Code
    /// reads `AGENTS.md` only where there is no `CLAUDE.md`; `exists` answers such questions.
    pub fn loading(self, file: &str, document: &Document, exists: &dyn Fn(&str) -> bool) -> Option<Loading> {
        let folder = path::parent(file);
        let at_root = || is_at_root(file, exists);
        let beside = |name: &str| exists(&path::join(folder, name));
        let header = |key| super::header::value(document, key);
        let always = match (self, FileKind::of(file)?) {
            (_, FileKind::Skill) if self.reads_skill(file) => false,
            (Self::Claude, FileKind::Claude) => at_root(),
            (Self::Claude, FileKind::Agents) => {
                let is_shadowed =
                    ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"].into_iter().any(beside);
                if is_shadowed {
                    return None;
                }
                at_root()
            }
            (Self::Claude, FileKind::ClaudeRule) => header("paths").is_none() && at_root(),
            (Self::Codex, FileKind::Agents) if beside("AGENTS.override.md") => return None,
            (Self::Codex, FileKind::AgentsOverride)
            | (Self::Codex | Self::Cursor | Self::Copilot, FileKind::Agents)
            | (Self::Cursor, FileKind::CursorLegacy)
            | (Self::Gemini, FileKind::Gemini) => at_root(),
            (Self::Cursor, FileKind::CursorRule) => header("alwaysApply").as_deref() == Some("true"),
            (Self::Copilot, FileKind::Copilot) => true,
            (Self::Copilot, FileKind::CopilotScoped) => false,
            _ => return None,
        };
        Some(if always { Loading::Always } else { Loading::OnDemand })
    }

    /// A skill in one client's own folder is that client's. Any other may be installed anywhere.
    fn reads_skill(self, file: &str) -> bool {
        let owner = file.split('/').find_map(|folder| match folder {
            ".claude" => Some(Self::Claude),
            ".codex" => Some(Self::Codex),
            ".cursor" => Some(Self::Cursor),
            ".github" => Some(Self::Copilot),
            ".gemini" => Some(Self::Gemini),
            _ => None,
        });
        owner.is_none_or(|owner| owner == self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum LimitUnit {
    Bytes,
    Characters,
    Lines,
    Tokens,
}

impl LimitUnit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Characters => "characters",
            Self::Lines => "lines",
            Self::Tokens => "tokens",
        }
    }

    pub fn measure(self, text: &str) -> usize {
        match self {
            Self::Bytes => text.len(),
            Self::Characters => text.chars().count(),
            Self::Lines => crate::document::Size::of(text).lines,
            Self::Tokens => crate::document::tokens_estimate(text),
        }
    }

    /// The offset at which `amount` of the text has been read.
    fn offset(self, text: &str, amount: usize) -> usize {
        let character = |count: usize| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
        match self {
            Self::Bytes => text.floor_char_boundary(amount),
            Self::Characters => character(amount),
            Self::Tokens => character(amount * 4),
            Self::Lines => text.split_inclusive('\n').take(amount).map(str::len).sum(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    /// `None` for the Agent Skills format, which all clients share.
    pub client: Option<Client>,
    pub amount: usize,
    pub unit: LimitUnit,
    /// Whether the client stops reading there. Otherwise the limit is its makers' advice.
    pub cuts: bool,
}

/// Shared by the project's files from the root down to the working folder.
pub const CODEX_BYTES: usize = 32_768;
/// For a file that loads on demand, with a context window of 200,000 tokens.
pub const CLAUDE_ON_DEMAND_CHARACTERS: usize = 40_000;

/// The limits that bear on a file: those of `client`, or else of the clients that its name points to.
pub fn limits(file: &str, client: Option<Client>) -> Vec<Limit> {
    use {FileKind as Kind, LimitUnit::*};
    let kind = FileKind::resembling(file);
    let limit = |client, amount, unit, cuts| Limit { client, amount, unit, cuts };
    if kind == Some(Kind::Skill) {
        return vec![limit(None, 500, Lines, false), limit(None, 5_000, Tokens, false)];
    }
    let client = client.or(kind.and_then(Kind::client));
    match client {
        Some(Client::Codex) => vec![limit(client, CODEX_BYTES, Bytes, true)],
        Some(Client::Claude) => vec![limit(client, 200, Lines, false)],
        Some(Client::Cursor) => vec![limit(client, 500, Lines, false)],
        Some(Client::Copilot) => vec![limit(client, 4_000, Characters, false)],
        Some(Client::Gemini) | None => Vec::new(),
    }
}

/// A file's size against one limit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LimitUse {
    /// Whose limit it is, as shown to users.
    pub owner: String,
    pub limit: usize,
    pub unit: LimitUnit,
    pub cuts: bool,
    pub used: usize,
    /// Where the limit falls, if the file passes it.
    pub passed_at_line: Option<usize>,
    pub passed_in_section: Option<String>,
}

impl Limit {
    pub fn measure(&self, document: &Document) -> LimitUse {
        let used = self.unit.measure(document.text());
        let offset = (used > self.amount).then(|| self.unit.offset(document.text(), self.amount));
        let section = |offset| document.sections().iter().rfind(|section| section.span.start <= offset);
        LimitUse {
            owner: self.client.map_or("Agent Skills", Client::name).to_owned(),
            limit: self.amount,
            unit: self.unit,
            cuts: self.cuts,
            used,
            passed_at_line: offset.map(|offset| document.position(offset).line),
            passed_in_section: offset.and_then(section).map(|section| section.name.clone()),
        }
    }
}

/// A section's own text, without its subsections.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SectionSize {
    pub name: String,
    pub line: usize,
    pub bytes: usize,
    pub tokens_estimate: usize,
}

/// In file order.
pub fn section_sizes(document: &Document) -> Vec<SectionSize> {
    let sections = document.sections().iter().filter(|section| !section.blocks.is_empty());
    sections
        .map(|section| SectionSize {
            name: section.name.clone(),
            line: document.position(section.span.start).line,
            bytes: section.span.len(),
            tokens_estimate: crate::document::tokens_estimate(document.slice(&section.span)),
        })
        .collect()
}
