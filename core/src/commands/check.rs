//! `check` and `explain`.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::check::clients::{Client, FileKind};
use crate::check::output::text::TextReport;
use crate::check::output::{Emphasis, github, sarif};
use crate::check::{CheckedFile, Inspector, explain as pages};
use crate::host::{Files, Host};
use crate::{Result, store};

super::commands! {
    "check" => check(CheckRequest) -> CheckOutcome,
    "explain" => explain(ExplainRequest) -> ExplainOutcome,
}

const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CheckRequest {
    /// Files to check, whatever they are called.
    pub paths: Vec<String>,
    /// Files met in a walk of folders. Those that a client would load are checked.
    pub found: Vec<String>,
    /// The texts come without their project, so imports and neighbours are not looked for.
    pub alone: bool,
    pub client: Option<Client>,
    pub max_tokens: Option<usize>,
    pub deny: Vec<String>,
    pub format: CheckFormat,
    pub show_preserved: bool,
    pub working_folder: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CheckOutcome {
    pub version: u32,
    /// Filled for the JSON format only: the others would pay to serialise what they never print.
    pub files: Vec<CheckedFile>,
    pub unreadable: Vec<UnreadableFile>,
    /// Why `--max-tokens` or `--deny` failed the run.
    pub failures: Vec<String>,
    #[serde(skip)]
    rendered: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct UnreadableFile {
    pub path: String,
    pub code: String,
    pub message: String,
}

impl Outcome for CheckOutcome {
    fn text(&self) -> String {
        self.rendered.clone()
    }

    fn exit_code(&self) -> u8 {
        match (self.unreadable.is_empty(), self.failures.is_empty()) {
            (false, _) => 1,
            (true, false) => 3,
            (true, true) => 0,
        }
    }
}

pub async fn check(host: &Host, request: CheckRequest) -> Result<CheckOutcome> {
    for code in &request.deny {
        pages::page(code)?;
    }
    let emphasis = Emphasis {
        show_preserved: request.show_preserved,
        denied: &request.deny,
        max_tokens: request.max_tokens,
    };
    let mut inspector = Inspector::new((!request.alone).then_some(&*host.files), request.client);
    let mut report = TextReport::new(&emphasis, &request.working_folder);
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    for Target { path, is_named, is_link } in targets(&*host.files, &request) {
        let document = match store::read_document(&*host.files, path) {
            Ok(document) => document,
            Err(error) => {
                host.warn(&error.message);
                unreadable.push(UnreadableFile {
                    path: path.to_owned(),
                    code: error.code,
                    message: error.message,
                });
                continue;
            }
        };
        let mut file = inspector.inspect(path, &document);
        let is_stray =
            FileKind::of(path) == Some(FileKind::CursorStray) && request.client == Some(Client::Cursor);
        if !is_named && request.client.is_some() && file.loads.is_empty() && !is_stray {
            continue;
        }
        if is_link && request.client.is_none() {
            file.findings.clear();
        }
        if request.format == CheckFormat::Text {
            report.add(&file, &document);
        }
        files.push(file);
    }
    let failures: Vec<String> = files.iter().flat_map(|file| failures(file, &emphasis)).collect();
    let rendered = match request.format {
        CheckFormat::Text => report.finish(&files, &failures, unreadable.len()),
        CheckFormat::Json => String::new(),
        CheckFormat::Github => github::render(&files, &emphasis),
        CheckFormat::Sarif => {
            let messages: Vec<&str> = unreadable.iter().map(|file| file.message.as_str()).collect();
            sarif::render(&files, &messages, &emphasis)
        }
    };
    if request.format != CheckFormat::Json {
        files.clear();
    }
    Ok(CheckOutcome { version: VERSION, files, unreadable, failures, rendered })
}

struct Target<'a> {
    path: &'a str,
    is_named: bool,
    /// A link to another target, as CLAUDE.md often is to AGENTS.md. Its findings would be repeats.
    is_link: bool,
}

fn targets<'a>(files: &dyn Files, request: &'a CheckRequest) -> Vec<Target<'a>> {
    let named = request.paths.iter().map(|path| (path.as_str(), true));
    let found =
        request.found.iter().filter(|path| FileKind::of(path).is_some()).map(|path| (path.as_str(), false));
    let mut known = HashSet::new();
    let distinct: Vec<(&str, bool)> = named.chain(found).filter(|(path, _)| known.insert(*path)).collect();
    let is_link =
        |path: &str| files.resolve(path).is_ok_and(|real| real != path && known.contains(real.as_str()));
    distinct
        .into_iter()
        .map(|(path, is_named)| Target { path, is_named, is_link: !is_named && is_link(path) })
        .collect()
}

fn failures(file: &CheckedFile, emphasis: &Emphasis) -> Vec<String> {
    let findings =
        file.findings.iter().filter(|finding| emphasis.denies(finding)).map(|finding| finding.pattern.code());
    let notices = file
        .notices
        .iter()
        .filter(|notice| emphasis.denies_notice(notice.code))
        .map(|notice| notice.code.code());
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    findings.chain(notices).for_each(|code| *counts.entry(code).or_default() += 1);
    let denied = counts.iter().map(|(code, count)| format!("--deny {code} matched {count}."));
    emphasis.over_budget(file).into_iter().chain(denied).map(|why| format!("{}: {why}", file.path)).collect()
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ExplainRequest {
    /// Left out, every code is listed.
    pub code: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ExplainOutcome {
    pub codes: Vec<ExplainedCode>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ExplainedCode {
    pub code: String,
    pub summary: String,
    /// Markdown.
    pub explanation: String,
}

impl Outcome for ExplainOutcome {
    fn text(&self) -> String {
        match self.codes.as_slice() {
            [ExplainedCode { code, summary, explanation }] => format!("{code}: {summary}\n\n{explanation}"),
            all => all
                .iter()
                .map(|page| format!("{:<17}{}", page.code, page.summary))
                .collect::<Vec<_>>()
                .join("\n"),
        }
    }
}

pub async fn explain(_: &Host, request: ExplainRequest) -> Result<ExplainOutcome> {
    let pages = match request.code {
        Some(code) => vec![pages::page(&code)?],
        None => pages::all().collect(),
    };
    let explained = |page: pages::Page| ExplainedCode {
        code: page.code.to_owned(),
        summary: page.summary.to_owned(),
        explanation: page.body.to_owned(),
    };
    Ok(ExplainOutcome { codes: pages.into_iter().map(explained).collect() })
}
