use std::cell::RefCell;
use std::collections::BTreeMap;

use super::{Entry, Files, Lock, Stat, path};
use crate::{Error, Result};

/// A project held in memory.
#[derive(Debug, Default)]
pub struct MemoryFiles(RefCell<BTreeMap<String, Vec<u8>>>);

impl MemoryFiles {
    /// Every file, by path.
    pub fn snapshot(&self) -> BTreeMap<String, Vec<u8>> {
        self.0.borrow().clone()
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.borrow().get(&path::normalise(path)).cloned())
    }

    fn open(&self, path: &str) -> Result<Box<dyn std::io::Read>> {
        let missing = || Error::input("file-missing", format!("{path} does not exist. Check the path."));
        Ok(Box::new(std::io::Cursor::new(self.read(path)?.ok_or_else(missing)?)))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.0.borrow_mut().insert(path::normalise(path), bytes.to_vec());
        Ok(())
    }

    fn append(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.0.borrow_mut().entry(path::normalise(path)).or_default().extend_from_slice(bytes);
        Ok(())
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.0.borrow_mut().remove(&path::normalise(path));
        Ok(())
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let mut prefix = path::normalise(folder);
        if !prefix.is_empty() && !prefix.ends_with('/') {
            prefix.push('/');
        }
        let files = self.0.borrow();
        let below = files.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        let names: BTreeMap<&str, bool> =
            below.map(|rest| rest.split_once('/').map_or((rest, false), |(name, _)| (name, true))).collect();
        let named = names.into_iter().filter(|(name, _)| !name.is_empty());
        Ok(named.map(|(name, is_dir)| Entry { name: name.to_owned(), is_dir }).collect())
    }

    fn stat(&self, path: &str) -> Result<Option<Stat>> {
        if let Some(bytes) = self.0.borrow().get(&path::normalise(path)) {
            return Ok(Some(Stat { is_dir: false, bytes: bytes.len() as u64, modified_ms: 0 }));
        }
        Ok((!self.list(path)?.is_empty()).then_some(Stat { is_dir: true, bytes: 0, modified_ms: 0 }))
    }

    fn resolve(&self, path: &str) -> Result<String> {
        Ok(path::normalise(path))
    }

    fn lock(&self, _: &str) -> Result<Lock> {
        Ok(Lock::new(|| ()))
    }
}
