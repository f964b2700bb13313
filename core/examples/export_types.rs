//! Writes a TypeScript declaration for each type in the command table into the folder named by the
//! first argument, and prints `name<TAB>request<TAB>outcome` for each command. See `npm run types`.

use std::path::PathBuf;

use loadbearing_core::host::ProgressEvent;
use loadbearing_core::{Error, commands};
use ts_rs::TS;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the output folder")?);
    Error::export_all_to(&folder)?;
    ProgressEvent::export_all_to(&folder)?;
    for command in commands::all() {
        let (request, outcome) = (command.export_types)(&folder)?;
        println!("{}\t{request}\t{outcome}", command.name);
    }
    Ok(())
}
