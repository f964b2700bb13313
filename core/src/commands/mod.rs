//! What the page and the package call. Only this module chains workflows.
//!
//! A command is `async fn(&Host, Request) -> Result<impl Outcome>`. Both reach it by name
//! through [`run`].

pub mod calibrate;
pub mod cases;
pub mod check;
pub mod clarify;
pub mod compare;
pub mod compose;
pub mod demo;
pub mod distill;
pub mod endpoint;
pub mod evolve;
pub mod learn;
pub mod map;
pub mod project;
pub mod proposal;
pub mod report;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::{Host, Task};
use crate::{Error, Result, store};

/// The result of a command. Serialised, it is what `--json` prints.
pub trait Outcome: Serialize {
    /// What a terminal shows.
    fn text(&self) -> String;

    /// 0 done, 1 partly failed, 3 a gate said no.
    fn exit_code(&self) -> u8 {
        0
    }
}

/// An [`Outcome`] in the form that crosses to JavaScript.
#[derive(Debug, Serialize)]
pub struct Response {
    pub json: String,
    pub text: String,
    pub exit_code: u8,
}

/// One row of a command table.
pub struct Command {
    pub name: &'static str,
    run: for<'a> fn(&'a Host, &'a str) -> Task<'a, Result<Response>>,
    /// Writes the request's and the outcome's declarations into a folder, and returns their names.
    #[cfg(feature = "ts")]
    pub export_types: fn(&std::path::Path) -> std::result::Result<(String, String), ts_rs::ExportError>,
}

/// Declares a module's `COMMANDS` from rows of `"name" => function(Request) -> Outcome`.
macro_rules! commands {
    ($($name:literal => $function:ident($request:ty) -> $outcome:ty),* $(,)?) => {
        pub(super) const COMMANDS: &[super::Command] = &[$(super::Command {
            name: $name,
            run: |host, request| {
                Box::pin(async move {
                    let outcome: $outcome = $function(host, super::parse::<$request>($name, request)?).await?;
                    Ok(super::respond(&outcome))
                })
            },
            #[cfg(feature = "ts")]
            export_types: |folder| {
                use ts_rs::TS;
                <$request>::export_all_to(folder)?;
                <$outcome>::export_all_to(folder)?;
                Ok((<$request>::name(), <$outcome>::name()))
            },
        }),*];
    };
}
use commands;

pub fn all() -> impl Iterator<Item = &'static Command> {
    [
        calibrate::COMMANDS,
        cases::COMMANDS,
        check::COMMANDS,
        clarify::COMMANDS,
        compare::COMMANDS,
        compose::COMMANDS,
        demo::COMMANDS,
        distill::COMMANDS,
        endpoint::COMMANDS,
        evolve::COMMANDS,
        learn::COMMANDS,
        map::COMMANDS,
        project::COMMANDS,
        proposal::COMMANDS,
        report::COMMANDS,
    ]
    .into_iter()
    .flatten()
}

/// Runs a command by name on a request given as JSON text.
pub async fn run(host: &Host, name: &str, request: &str) -> Result<Response> {
    let unknown = || Error::usage("unknown-command", format!("There is no command {name:?}. See --help."));
    let command = all().find(|command| command.name == name).ok_or_else(unknown)?;
    // These two promise to change nothing, so they leave an interrupted change for the next command.
    if !matches!(name, "check" | "explain") && store::recover(&*host.files)? {
        host.warn("An earlier change was interrupted, and its files have been put back.");
    }
    (command.run)(host, request).await
}

fn parse<T: DeserializeOwned>(name: &str, request: &str) -> Result<T> {
    serde_json::from_str(request).map_err(|fault| {
        Error::usage("bad-request", format!("The options for {name} are not valid: {fault}. Correct them."))
    })
}

fn respond(outcome: &impl Outcome) -> Response {
    let json = serde_json::to_string(outcome).expect("outcomes have string keys");
    Response { json, text: outcome.text(), exit_code: outcome.exit_code() }
}
