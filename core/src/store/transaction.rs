//! Changing several files so that all change or none.
//!
//! The intent, with every file's old bytes, is written first and removed last. If it is still
//! there at the next start, the files that had been changed are put back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::document::sha256;
use crate::host::{Files, Lock, path};
use crate::{Error, Result};

const INTENT: &str = ".loadbearing/pending.json";
const LOCK: &str = ".loadbearing/write.lock";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Intent {
    version: u32,
    files: Vec<Pending>,
}

#[derive(Serialize, Deserialize)]
struct Pending {
    path: String,
    /// Base64. `None` here and below means that there is no file.
    before: Option<String>,
    after_sha256: Option<String>,
}

/// Holds the project's write lock, so what is read after [`Self::begin`] stays true until the
/// commit. Dropped without a commit, it changes nothing. Never hold one across an `await`.
pub struct Transaction<'a> {
    files: &'a dyn Files,
    changes: Vec<(String, Option<Vec<u8>>)>,
    _lock: Lock,
}

impl<'a> Transaction<'a> {
    pub fn begin(files: &'a dyn Files) -> Result<Self> {
        super::prepare(files, LOCK)?;
        let lock = files.lock(LOCK)?;
        roll_back(files)?;
        Ok(Self { files, changes: Vec::new(), _lock: lock })
    }

    pub fn write(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.stage(path, Some(bytes.into()));
    }

    pub fn remove(&mut self, path: &str) {
        self.stage(path, None);
    }

    /// For files that are only ever appended to in transactions.
    pub fn append(&mut self, path: &str, text: &str) -> Result<()> {
        let staged = self.changes.iter().find(|change| change.0 == path).map(|change| Ok(change.1.clone()));
        let mut bytes = staged.unwrap_or_else(|| self.files.read(path))?.unwrap_or_default();
        if bytes.last().is_some_and(|&last| last != b'\n') {
            bytes.push(b'\n');
        }
        bytes.extend_from_slice(text.as_bytes());
        self.write(path, bytes);
        Ok(())
    }

    fn stage(&mut self, path: &str, bytes: Option<Vec<u8>>) {
        self.changes.retain(|change| change.0 != path);
        self.changes.push((path.to_owned(), bytes));
    }

    /// Makes the changes in the order they were staged.
    pub fn commit(self) -> Result<()> {
        let files = self.files;
        let mut intent = Intent { version: VERSION, files: Vec::new() };
        for (path, after) in &self.changes {
            super::prepare(files, path)?;
            let before = files.read(path)?.map(|bytes| STANDARD.encode(bytes));
            intent.files.push(Pending {
                path: path.clone(),
                before,
                after_sha256: after.as_ref().map(sha256),
            });
        }
        super::write_json(files, INTENT, &intent)?;
        let change = |(path, after): &(String, Option<Vec<u8>>)| {
            witness(files, path)?.map_or(Ok(()), |witness| files.write(&witness, b""))?;
            put(files, path, after.as_deref())
        };
        match self.changes.iter().try_for_each(change) {
            Ok(()) => finish(files, &intent),
            // If this fails too the intent stays, and the next start tries again.
            Err(error) => roll_back(files).and(Err(error)),
        }
    }
}

/// Undoes a transaction that a crash cut short. True if there was one.
pub fn recover(files: &dyn Files) -> Result<bool> {
    let interrupted = files.stat(INTENT)?.is_some();
    if interrupted {
        Transaction::begin(files)?;
    }
    Ok(interrupted)
}

/// Whether a resolved path is in the project and is none of git's own files.
pub fn is_ordinary_path(resolved: &str) -> bool {
    path::is_inside(resolved) && !resolved.split(['/', '\\']).any(|part| part.eq_ignore_ascii_case(".git"))
}

/// An intent could come with a cloned repository. It may touch a file that a clone cannot supply
/// only if this marker, which a clone cannot supply either, stands beside that file.
fn witness(files: &dyn Files, path: &str) -> Result<Option<String>> {
    let resolved = files.resolve(path)?;
    Ok((!is_ordinary_path(&resolved)).then(|| format!("{resolved}.loadbearing-pending")))
}

fn roll_back(files: &dyn Files) -> Result<()> {
    let Some(intent) = super::read_json::<Intent>(files, INTENT, VERSION)? else { return Ok(()) };
    for file in intent.files.iter().rev() {
        let vouched = witness(files, &file.path)?
            .map_or(Ok(true), |path| files.stat(&path).map(|stat| stat.is_some()))?;
        if vouched && files.read(&file.path)?.map(sha256) == file.after_sha256 {
            let before =
                file.before.as_ref().map(|text| STANDARD.decode(text)).transpose().map_err(|_| {
                    Error::storage(
                        "bad-intent",
                        format!("{INTENT} is damaged. Check the files it names, then delete it."),
                    )
                })?;
            put(files, &file.path, before.as_deref())?;
        }
    }
    finish(files, &intent)
}

fn finish(files: &dyn Files, intent: &Intent) -> Result<()> {
    files.remove(INTENT)?;
    intent
        .files
        .iter()
        .try_for_each(|file| witness(files, &file.path)?.map_or(Ok(()), |path| files.remove(&path)))
}

fn put(files: &dyn Files, path: &str, bytes: Option<&[u8]>) -> Result<()> {
    bytes.map_or_else(|| files.remove(path), |bytes| files.write(path, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Dying, host};

    #[test]
    fn a_crash_at_any_write_leaves_all_old_or_all_new() {
        let mut outcomes = std::collections::BTreeSet::new();
        for writes in 0..10 {
            let files = host(&[("a", "old"), ("b", "old")]).files;
            let dying = Dying::after(writes, files.clone());
            let done = Transaction::begin(&dying).and_then(|mut transaction| {
                transaction.write("a", "new");
                transaction.remove("b");
                transaction.write("/outside/c", "new");
                transaction.commit()
            });
            recover(&*files).unwrap();
            let state = ["a", "b", "/outside/c"]
                .map(|path| files.read(path).unwrap().map(|b| String::from_utf8(b).unwrap()));
            assert!(done.is_err() || state[1].is_none());
            outcomes.insert(format!("{state:?}"));
        }
        let expected = [r#"[Some("new"), None, Some("new")]"#, r#"[Some("old"), Some("old"), None]"#];
        assert_eq!(Vec::from_iter(outcomes), expected);
    }

    #[test]
    fn a_planted_intent_cannot_reach_git_or_leave_the_project() {
        let planted = |path| format!(r#"{{"path": "{path}", "before": "eA==", "after_sha256": null}}"#);
        let intent =
            format!(r#"{{"version": 1, "files": [{}, {}]}}"#, planted(".git/hooks/x"), planted("../x"));
        let files = host(&[(INTENT, &intent)]).files;
        assert!(recover(&*files).unwrap());
        assert_eq!((files.read(".git/hooks/x").unwrap(), files.read("../x").unwrap()), (None, None));
    }
}
