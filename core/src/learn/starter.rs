//! A first instruction file: the commands that the project declares, and the gaps that runs share.

use serde_json::Value;

use super::fold::GapCluster;
use super::history::{TARGET, gap_facts};
use super::target::Target;
use crate::Result;
use crate::document::tokens_estimate;
use crate::host::{Host, path};
use crate::proposal::{Change, Item, ItemQuote};

const TASKS: [&str; 3] = ["build", "test", "lint"];

/// `None` if there is nothing to say yet.
pub fn starter(host: &Host, target: &Target, gaps: &[GapCluster], budget: usize) -> Result<Option<Item>> {
    let file = &target.main().path;
    let commands = commands(host, path::parent(file))?;
    let room = budget.saturating_sub(target.loaded_tokens());
    let fits = |kept: &usize| tokens_estimate(&text(&commands, &gaps[..*kept])) <= room;
    let gaps = &gaps[..(0..=gaps.len()).rfind(fits).unwrap_or(0)];
    if commands.is_empty() && gaps.is_empty() {
        return Ok(None);
    }
    let mut facts = gap_facts(gaps);
    facts.insert(TARGET.to_owned(), file.clone());
    let quotes = gaps.iter().flat_map(|gap| gap.quotes.iter().take(2));
    Ok(Some(Item {
        kind: "start".to_owned(),
        title: format!("Start {file}"),
        reason: "There is no instruction file yet. Its commands come from the project's build files, and its rules \
                 from mistakes that several runs share."
            .to_owned(),
        quotes: quotes.map(|quote| ItemQuote { text: quote.text.clone(), source: quote.source.clone() }).collect(),
        changes: vec![Change::Create { path: file.clone(), text: text(&commands, gaps) }],
        facts,
        ..Item::default()
    }))
}

fn text(commands: &[String], gaps: &[GapCluster]) -> String {
    let section = |title: &str, items: String| {
        if items.is_empty() { items } else { format!("\n## {title}\n\n{items}") }
    };
    let commands = section("Commands", commands.iter().map(|command| format!("- {command}\n")).collect());
    let rules = section("Rules", gaps.iter().map(|gap| format!("- {}\n", gap.instruction)).collect());
    format!("# Instructions for agents\n{commands}{rules}")
}

fn commands(host: &Host, folder: &str) -> Result<Vec<String>> {
    let read = |name: &str| -> Result<String> {
        Ok(String::from_utf8_lossy(&host.files.read(&path::join(folder, name))?.unwrap_or_default())
            .into_owned())
    };
    let has = |name: &str| matches!(host.files.stat(&path::join(folder, name)), Ok(Some(_)));
    let (makefile, package) =
        (read("Makefile")?, serde_json::from_str(&read("package.json")?).unwrap_or(Value::Null));
    let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
    let manager = locks.iter().find(|(lock, _)| has(lock)).map_or("npm", |(_, manager)| manager);
    let command = |task: &str| match task {
        _ if makefile.lines().any(|line| line.starts_with(&format!("{task}:"))) => {
            Some(format!("make {task}"))
        }
        _ if package["scripts"][task].is_string() => Some(format!("{manager} run {task}")),
        "build" | "test" if has("Cargo.toml") => Some(format!("cargo {task}")),
        "build" | "test" if has("go.mod") => Some(format!("go {task} ./...")),
        _ => None,
    };
    Ok(TASKS.iter().filter_map(|task| Some(format!("To {task}, run `{}`.", command(task)?))).collect())
}
