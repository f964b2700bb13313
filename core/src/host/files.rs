use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub is_dir: bool,
    pub bytes: u64,
    pub modified_ms: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub is_dir: bool,
}

/// Held until dropped.
pub struct Lock(Option<Box<dyn FnOnce()>>);

impl Lock {
    pub fn new(release: impl FnOnce() + 'static) -> Self {
        Self(Some(Box::new(release)))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(release) = self.0.take() {
            release();
        }
    }
}

/// Paths use `/`, and are relative to the project root unless absolute. Symlinks are followed.
pub trait Files {
    /// `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    /// For files too large to hold at once.
    fn open(&self, path: &str) -> Result<Box<dyn std::io::Read>>;
    /// Replaces the file whole or not at all, keeps its permissions, and makes missing folders.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()>;
    /// One write at the end of the file, never interleaved with another process's.
    fn append(&self, path: &str, bytes: &[u8]) -> Result<()>;
    /// A missing file is not an error.
    fn remove(&self, path: &str) -> Result<()>;
    /// Sorted by name; empty if there is no such folder.
    fn list(&self, folder: &str) -> Result<Vec<Entry>>;
    fn stat(&self, path: &str) -> Result<Option<Stat>>;
    /// The path with symlinks resolved as far as it exists: relative if that lies inside the
    /// project, absolute otherwise.
    fn resolve(&self, path: &str) -> Result<String>;
    /// Waits for the lock at `path`, taking it over if its holder has died. Not re-entrant, and
    /// never held across an `await`.
    fn lock(&self, path: &str) -> Result<Lock>;
}
