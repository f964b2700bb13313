//! The project as it was at a git revision, behind the same trait as the files on disk. Imports,
//! symlinks and cases are then read from that revision with no code of their own.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::host::{Entry, Files, Host, Lock, Stat, path};
use crate::{Error, Result};

const MAX_LINKS: usize = 32;

/// One side of a comparison: a path, and a host whose files are those of its revision.
pub struct Source {
    pub host: Host,
    pub path: String,
    pub revision: Option<String>,
}

impl Source {
    /// Reads `path` or `REV:path`. A file whose name holds a colon wins over a revision.
    pub fn open(host: &Host, name: &str) -> Result<Self> {
        let on_disk = path::is_absolute(name) || host.files.stat(name).is_ok_and(|stat| stat.is_some());
        let Some((revision, file)) = name.split_once(':').filter(|_| !on_disk) else {
            return Ok(Self { host: host.clone(), path: path::normalise(name), revision: None });
        };
        let unknown = || {
            let message = format!(
                "{name} is not a file, and git knows no revision {revision:?}. \
                Check the spelling; in a shallow clone, fetch that revision first."
            );
            Error::input("unknown-revision", message)
        };
        if revision.is_empty() || revision.starts_with('-') {
            return Err(unknown());
        }
        let commit =
            host.git.run(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")])?;
        let commit = String::from_utf8_lossy(&commit.ok_or_else(unknown)?).trim().to_owned();
        let files = Rc::new(Revision { host: host.clone(), commit, folders: RefCell::default() });
        Ok(Self {
            host: Host { files, ..host.clone() },
            path: path::normalise(file),
            revision: Some(revision.to_owned()),
        })
    }

    pub fn name(&self) -> String {
        self.revision
            .as_ref()
            .map_or_else(|| self.path.clone(), |revision| format!("{revision}:{}", self.path))
    }
}

#[derive(Clone)]
struct Node {
    name: String,
    mode: String,
    object: String,
    bytes: u64,
}

impl Node {
    fn is_dir(&self) -> bool {
        matches!(self.mode.as_str(), "040000" | "160000")
    }

    /// One record of `git ls-tree -l -z`.
    fn parse(record: &str) -> Option<Self> {
        let (facts, name) = record.split_once('\t')?;
        let [mode, _, object, bytes] = facts.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let name = path::file_name(name).to_owned();
        Some(Self {
            name,
            mode: mode.to_owned(),
            object: object.to_owned(),
            bytes: bytes.parse().unwrap_or(0),
        })
    }
}

struct Revision {
    host: Host,
    commit: String,
    folders: RefCell<HashMap<String, Vec<Node>>>,
}

impl Revision {
    fn children(&self, folder: &str) -> Result<Vec<Node>> {
        if let Some(nodes) = self.folders.borrow().get(folder) {
            return Ok(nodes.clone());
        }
        let tree = format!("{}:./{folder}", self.commit);
        let listing = self.host.git.run(&["ls-tree", "--full-tree", "-l", "-z", &tree])?.unwrap_or_default();
        let nodes: Vec<Node> =
            String::from_utf8_lossy(&listing).split('\0').filter_map(Node::parse).collect();
        self.folders.borrow_mut().insert(folder.to_owned(), nodes.clone());
        Ok(nodes)
    }

    fn node(&self, file: &str) -> Result<Option<Node>> {
        Ok(self.children(path::parent(file))?.into_iter().find(|node| node.name == path::file_name(file)))
    }

    fn blob(&self, node: &Node) -> Result<Vec<u8>> {
        let message =
            format!("git cannot read {} at {}. Fetch that revision in full.", node.name, self.commit);
        self.host
            .git
            .run(&["cat-file", "blob", &node.object])?
            .ok_or_else(|| Error::storage("git-failed", message))
    }

    /// The path with its first symlink replaced, or `None` if it has none.
    fn follow(&self, file: &str) -> Result<Option<String>> {
        for end in file.match_indices('/').map(|(slash, _)| slash).chain([file.len()]) {
            if let Some(link) = self.node(&file[..end])?.filter(|node| node.mode == "120000") {
                let target = String::from_utf8_lossy(&self.blob(&link)?).into_owned();
                return Ok(Some(path::join(
                    path::parent(&file[..end]),
                    &format!("{target}{}", &file[end..]),
                )));
            }
        }
        Ok(None)
    }

    fn read_only<T>(&self, file: &str) -> Result<T> {
        Err(Error::storage("read-only", format!("{file} belongs to a git revision and cannot be written.")))
    }
}

/// What lies outside the project is in no revision, and is read from the disk.
impl Files for Revision {
    fn read(&self, file: &str) -> Result<Option<Vec<u8>>> {
        let file = self.resolve(file)?;
        if !path::is_inside(&file) {
            return self.host.files.read(&file);
        }
        self.node(&file)?.filter(|node| !node.is_dir()).map(|node| self.blob(&node)).transpose()
    }

    fn open(&self, file: &str) -> Result<Box<dyn std::io::Read>> {
        Ok(Box::new(std::io::Cursor::new(crate::store::read_bytes(self, file)?)))
    }

    fn write(&self, file: &str, _: &[u8]) -> Result<()> {
        self.read_only(file)
    }

    fn append(&self, file: &str, _: &[u8]) -> Result<()> {
        self.read_only(file)
    }

    fn remove(&self, file: &str) -> Result<()> {
        self.read_only(file)
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let folder = self.resolve(folder)?;
        if !path::is_inside(&folder) {
            return self.host.files.list(&folder);
        }
        let entry = |node: Node| Entry { is_dir: node.is_dir(), name: node.name };
        let mut entries: Vec<Entry> = self.children(&folder)?.into_iter().map(entry).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn stat(&self, file: &str) -> Result<Option<Stat>> {
        let file = self.resolve(file)?;
        if file.is_empty() || !path::is_inside(&file) {
            return self.host.files.stat(&file);
        }
        Ok(self.node(&file)?.map(|node| Stat { is_dir: node.is_dir(), bytes: node.bytes, modified_ms: 0 }))
    }

    fn resolve(&self, file: &str) -> Result<String> {
        let mut resolved = path::normalise(file);
        for _ in 0..MAX_LINKS {
            if !path::is_inside(&resolved) {
                return self.host.files.resolve(&resolved);
            }
            match self.follow(&resolved)? {
                Some(target) => resolved = target,
                None => return Ok(resolved),
            }
        }
        Err(Error::input(
            "link-loop",
            format!("{file} is a loop of symlinks at {}. Name the real file.", self.commit),
        ))
    }

    fn lock(&self, file: &str) -> Result<Lock> {
        self.read_only(file)
    }
}
