//! Files for tests.

use std::cell::Cell;
use std::rc::Rc;

use crate::document::Document;
use crate::host::{Entry, Files, Lock, Stat};
use crate::{Error, Result};

/// The awkward files in `tests/inputs`, by name.
pub fn inputs() -> Vec<(String, Vec<u8>)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/inputs")).unwrap();
    let named = folder
        .map(|entry| entry.unwrap())
        .map(|entry| (entry.file_name().into_string().unwrap(), entry.path()));
    let numbered = named.filter(|(name, _)| name.starts_with(|c: char| c.is_ascii_digit()));
    let mut inputs: Vec<_> = numbered.map(|(name, path)| (name, std::fs::read(path).unwrap())).collect();
    inputs.sort();
    inputs
}

/// The awkward file whose name starts with `number`.
pub fn input(number: &str) -> Document {
    Document::decode(&inputs().into_iter().find(|(name, _)| name.starts_with(number)).unwrap().1).unwrap()
}

/// Files of a process that is killed after some number of changes.
pub struct Dying {
    left: Cell<usize>,
    files: Rc<dyn Files>,
}

impl Dying {
    pub fn after(changes: usize, files: Rc<dyn Files>) -> Self {
        Self { left: Cell::new(changes), files }
    }

    fn alive(&self) -> Result<&dyn Files> {
        self.left.set(self.left.get().checked_sub(1).ok_or_else(|| Error::storage("killed", "Killed."))?);
        Ok(&*self.files)
    }
}

impl Files for Dying {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.read(path)
    }
    fn open(&self, path: &str) -> Result<Box<dyn std::io::Read>> {
        self.files.open(path)
    }
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.alive()?.write(path, bytes)
    }
    fn append(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.alive()?.append(path, bytes)
    }
    fn remove(&self, path: &str) -> Result<()> {
        self.alive()?.remove(path)
    }
    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        self.files.list(folder)
    }
    fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.files.stat(path)
    }
    fn resolve(&self, path: &str) -> Result<String> {
        self.files.resolve(path)
    }
    fn lock(&self, path: &str) -> Result<Lock> {
        self.files.lock(path)
    }
}
