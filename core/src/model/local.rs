//! Models that are not behind HTTP: a command, or the caller's function.

use serde_json::Value;

use super::call::Request;
use super::reply::{Fault, MAX_REPLY_BYTES, Reply, excerpt};
use crate::Error;
use crate::host::{CallbackRequest, Host, ProcessRequest};

/// A command does not say whether its failure will pass, so it gets few more tries.
const COMMAND_RETRIES: u32 = 2;

pub(super) async fn run_command(
    host: &Host,
    command: &str,
    request: &Request<'_>,
    timeout_ms: u32,
) -> Result<Reply, Fault> {
    let stdin = format!("{}\n\n{}\n", request.prompt.system, request.user);
    let process = ProcessRequest { command: command.to_owned(), stdin, timeout_ms, workspace: None };
    let output = host.process.run(process).await.map_err(Fault::Run)?;
    if output.stdout.len() > MAX_REPLY_BYTES {
        return Err(Fault::too_large());
    }
    if output.timed_out {
        return Err(Fault::timed_out("The model command", timeout_ms));
    }
    if output.status == Some(0) {
        return unwrap_envelope(output.stdout, &request.prompt.schema);
    }
    let ending =
        output.status.map_or("was ended by a signal".to_owned(), |code| format!("exited with status {code}"));
    let said = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
    let error = command_failed(&ending, said);
    // The shell's own codes for a program that it cannot find or run.
    Err(match output.status {
        Some(126 | 127 | 9009) => Fault::Run(error),
        _ => Fault::transient(error, COMMAND_RETRIES),
    })
}

fn command_failed(ending: &str, said: &str) -> Error {
    let said = if said.trim().is_empty() { String::new() } else { format!(": \"{}\"", excerpt(said)) };
    let message = format!(
        "The model command {ending}{said}. Try it by hand with a prompt on stdin; it runs in an empty \
         temporary folder, so its paths must be absolute."
    );
    Error::model("command-failed", message)
}

/// With JSON output turned on, coding clients wrap the reply in an object of their own.
fn unwrap_envelope(stdout: String, schema: &Value) -> Result<Reply, Fault> {
    let outer: Value = serde_json::from_str(&stdout).unwrap_or_default();
    let field =
        |name: &str| outer.get(name).filter(|value| !value.is_null() && schema["properties"][name].is_null());
    let text = match ["structured_output", "result", "response"].into_iter().find_map(field) {
        Some(Value::String(text)) => text.clone(),
        Some(object @ Value::Object(_)) => object.to_string(),
        _ => stdout,
    };
    if field("is_error") == Some(&Value::Bool(true)) {
        return Err(Fault::transient(command_failed("reported an error", &text), COMMAND_RETRIES));
    }
    Ok(Reply { text, ..Reply::default() })
}

pub(super) async fn call_function(host: &Host, request: &Request<'_>) -> Result<Reply, Fault> {
    let prompt = request.prompt;
    let request = CallbackRequest {
        role: prompt.role.as_str().to_owned(),
        system: prompt.system.clone(),
        user: request.user.to_owned(),
        schema: prompt.schema.to_string(),
    };
    match host.callback.complete(request).await.map_err(Fault::Call)? {
        text if text.len() > MAX_REPLY_BYTES => Err(Fault::too_large()),
        text => Ok(Reply { text, ..Reply::default() }),
    }
}

/// The program's name alone, since the rest of a command line can hold a key.
pub(super) fn command_name(command: &str) -> String {
    let program = command.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().trim_matches(['"', '\'']);
    format!("command ({name})")
}
