use std::sync::Mutex;

use pulldown_cmark::{Options, Parser};

static TEXT: Mutex<String> = Mutex::new(String::new());

/// Appends to the text, so that the caller needs no access to memory.
#[unsafe(no_mangle)]
pub extern "C" fn push(character: u32) {
    TEXT.lock().unwrap().extend(char::from_u32(character));
}

/// Parses the text and counts its events.
#[unsafe(no_mangle)]
pub extern "C" fn parse() -> usize {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(&TEXT.lock().unwrap(), options).count()
}
