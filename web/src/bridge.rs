//! What `ts/bridge.ts` exports.

use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Element};

#[wasm_bindgen(raw_module = "./bridge.js")]
extern "C" {
    #[wasm_bindgen(js_name = projectPaths)]
    pub fn project_paths() -> Vec<String>;
    #[wasm_bindgen(js_name = projectRead)]
    pub fn project_read(path: &str) -> Option<Vec<u8>>;
    #[wasm_bindgen(js_name = projectWrite)]
    pub fn project_write(path: &str, bytes: &[u8]);
    #[wasm_bindgen(js_name = projectRemove)]
    pub fn project_remove(path: &str);
    /// Writes the files of a drop or a file input under `folder`, and resolves to what went wrong.
    #[wasm_bindgen(js_name = addTranscripts)]
    pub fn add_transcripts(event: &web_sys::Event, folder: &str) -> js_sys::Promise;
    #[wasm_bindgen(js_name = projectListen)]
    pub fn project_listen(changed: JsValue, save_state: JsValue, conflict: JsValue);

    #[wasm_bindgen(js_name = runCommand, catch)]
    pub async fn run_command(
        name: &str,
        request: &str,
        progress: &Closure<dyn Fn(String)>,
        cancelled: &Closure<dyn Fn() -> bool>,
        signal: Option<AbortSignal>,
    ) -> Result<JsValue, JsValue>;

    /// Saves `bytes` through the browser's download.
    pub fn download(name: &str, bytes: &[u8]);
    /// `true` if the browser allowed it.
    #[wasm_bindgen(js_name = copyText)]
    pub async fn copy_text(text: &str) -> JsValue;
    #[wasm_bindgen(js_name = readPreference)]
    pub fn read_preference(key: &str) -> Option<String>;
    #[wasm_bindgen(js_name = writePreference)]
    pub fn write_preference(key: &str, value: Option<&str>) -> bool;
    #[wasm_bindgen(js_name = fitFrame)]
    pub fn fit_frame(frame: &Element) -> Vec<String>;
    #[wasm_bindgen(js_name = revealHeading)]
    pub fn reveal_heading(frame: &Element, index: usize);
    #[wasm_bindgen(js_name = focusScreen)]
    pub fn focus_screen();
    /// Moves focus to the first match on the screen on show, once the page has been drawn.
    pub fn focus(selector: &str);
    pub fn crashed(cause: &str);

    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, label: &str, edited: JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn open(this: &Editor, path: &str, text: &str);
    #[wasm_bindgen(method)]
    pub fn mark(this: &Editor, json: &str);
    #[wasm_bindgen(method)]
    pub fn shade(this: &Editor, json: &str);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, line: usize, focus: bool);
}
