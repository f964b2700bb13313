//! The core's `Files` over the object that `src/node/files.ts` makes.

use loadbearing_core::host::{Entry, Files, Lock, Stat};
use loadbearing_core::{Error, Result};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

type Attempt<T> = std::result::Result<T, Fault>;

#[wasm_bindgen]
extern "C" {
    pub type JsFiles;
    /// An open file, or a held lock.
    type Handle;
    /// A Node system error.
    type Fault;

    #[wasm_bindgen(method, catch, js_name = read)]
    fn js_read(this: &JsFiles, path: &str) -> Attempt<Option<Vec<u8>>>;
    #[wasm_bindgen(method, catch, js_name = open)]
    fn js_open(this: &JsFiles, path: &str) -> Attempt<Handle>;
    #[wasm_bindgen(method, catch, js_name = write)]
    fn js_write(this: &JsFiles, path: &str, bytes: &[u8]) -> Attempt<()>;
    #[wasm_bindgen(method, catch, js_name = append)]
    fn js_append(this: &JsFiles, path: &str, bytes: &[u8]) -> Attempt<()>;
    #[wasm_bindgen(method, catch, js_name = remove)]
    fn js_remove(this: &JsFiles, path: &str) -> Attempt<()>;
    #[wasm_bindgen(method, catch, js_name = list)]
    fn js_list(this: &JsFiles, folder: &str) -> Attempt<JsValue>;
    #[wasm_bindgen(method, catch, js_name = stat)]
    fn js_stat(this: &JsFiles, path: &str) -> Attempt<JsValue>;
    #[wasm_bindgen(method, catch, js_name = resolve)]
    fn js_resolve(this: &JsFiles, path: &str) -> Attempt<String>;
    #[wasm_bindgen(method, catch, js_name = lock)]
    fn js_lock(this: &JsFiles, path: &str) -> Attempt<Handle>;

    #[wasm_bindgen(method, catch)]
    fn fill(this: &Handle, buffer: &mut [u8]) -> Attempt<usize>;
    #[wasm_bindgen(method, catch)]
    fn close(this: &Handle) -> Attempt<()>;

    #[wasm_bindgen(method, getter)]
    fn code(this: &Fault) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Fault) -> String;
}

impl Files for JsFiles {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.js_read(path).map_err(failed("read", path))
    }

    fn open(&self, path: &str) -> Result<Box<dyn std::io::Read>> {
        Ok(Box::new(Reader(self.js_open(path).map_err(failed("read", path))?)))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.js_write(path, bytes).map_err(failed("written", path))
    }

    fn append(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.js_append(path, bytes).map_err(failed("written", path))
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.js_remove(path).map_err(failed("removed", path))
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        decode(self.js_list(folder), folder)
    }

    fn stat(&self, path: &str) -> Result<Option<Stat>> {
        decode(self.js_stat(path), path)
    }

    fn resolve(&self, path: &str) -> Result<String> {
        self.js_resolve(path).map_err(failed("read", path))
    }

    fn lock(&self, path: &str) -> Result<Lock> {
        let held = self.js_lock(path).map_err(failed("locked", path))?;
        // A lock that cannot be removed is taken over once this process has ended.
        Ok(Lock::new(move || drop(held.close())))
    }
}

struct Reader(Handle);

impl std::io::Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.fill(buffer).map_err(|fault| std::io::Error::other(fault.message()))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        drop(self.0.close());
    }
}

fn decode<T: DeserializeOwned>(value: Attempt<JsValue>, path: &str) -> Result<T> {
    let value = value.map_err(failed("read", path))?;
    serde_wasm_bindgen::from_value(value).map_err(|fault| failed("read", path)(JsValue::from(fault).into()))
}

fn failed<'a>(action: &'a str, path: &'a str) -> impl FnOnce(Fault) -> Error + 'a {
    move |fault| {
        let advice = match fault.code().as_deref() {
            Some("ENOENT") => {
                return Error::input("file-missing", format!("{path} does not exist. Check the path."));
            }
            Some("EISDIR") => "it is a folder. Name a file",
            Some("ENOTDIR" | "EEXIST") => "a file stands where a folder is needed. Move that file",
            Some("EACCES" | "EPERM") => "permission is denied. Check its owner and mode",
            Some("EROFS") => "the disk is read-only. Work in a folder that can be written",
            Some("ENOSPC" | "EDQUOT") => "the disk is full. Free some space and try again",
            Some("ELOOP") => "its symlinks form a loop. Repair the link",
            Some("EBUSY") => "another process is using it. Wait for that one to end, and try again",
            _ => &format!("{}. Check the path and try again", fault.message()),
        };
        Error::storage("file-access", format!("{path} could not be {action}: {advice}."))
    }
}
