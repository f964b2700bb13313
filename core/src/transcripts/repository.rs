//! Whether a run happened in this repository.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Header;
use crate::document::sha256;
use crate::host::{Host, path};

/// Strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum RepositoryTie {
    Worktree,
    /// It ran in another clone that shares a remote.
    Clone,
    /// It recorded one of the repository's remotes.
    Remote,
    /// Its folder is gone, and had the repository's name.
    Guess,
    /// Nothing says where it ran.
    Unknown,
    /// It ran in some other folder of this machine.
    Elsewhere,
}

impl RepositoryTie {
    pub fn name(self) -> &'static str {
        match self {
            Self::Worktree => "worktree",
            Self::Clone => "clone",
            Self::Remote => "remote",
            Self::Guess => "guess",
            Self::Unknown => "unknown",
            Self::Elsewhere => "elsewhere",
        }
    }
}

/// A tie, and the run's folder relative to the repository.
type Place = (RepositoryTie, String);

pub struct Repository<'a> {
    host: &'a Host,
    root: &'a str,
    /// Real paths, the deepest first, since one worktree can lie inside another.
    worktrees: Vec<String>,
    remotes: Vec<String>,
    places: BTreeMap<String, Place>,
}

impl<'a> Repository<'a> {
    pub fn open(host: &'a Host, root: &'a str) -> Self {
        let listed = git(host, &["worktree", "list", "--porcelain"]);
        let others = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
        let mut worktrees: Vec<_> =
            others.chain([root]).map(|folder| real_path(host, root, folder)).collect();
        worktrees.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        Self { host, root, worktrees, remotes: remotes(host, "."), places: BTreeMap::new() }
    }

    pub fn place(&mut self, header: &Header) -> Place {
        let hashed = |hash: &String| self.worktrees.iter().any(|folder| sha256(folder) == *hash);
        if header.project_hash.as_ref().is_some_and(hashed) {
            return (RepositoryTie::Worktree, String::new());
        }
        let place = header.cwd.as_ref().map_or((RepositoryTie::Unknown, String::new()), |cwd| {
            let place = self.places.get(cwd).cloned().unwrap_or_else(|| self.place_folder(cwd));
            self.places.insert(cwd.clone(), place.clone());
            place
        });
        let shares_remote = header.remote.as_ref().map(|url| self.remotes.contains(&normalise_remote(url)));
        match (place.0, shares_remote) {
            (RepositoryTie::Worktree | RepositoryTie::Clone, _) => place,
            (_, Some(true)) => (RepositoryTie::Remote, String::new()),
            // A recorded remote that is not ours outweighs a folder's name.
            (RepositoryTie::Guess, Some(false)) if !self.remotes.is_empty() => {
                (RepositoryTie::Unknown, place.1)
            }
            _ => place,
        }
    }

    fn place_folder(&self, cwd: &str) -> Place {
        // Resolved on POSIX, `C:\work` would name a file inside the project.
        let is_windows = |folder: &str| path::is_absolute(folder) && !folder.starts_with('/');
        if !self.root.is_empty() && path::is_absolute(cwd) && is_windows(cwd) == is_windows(self.root) {
            let real = real_path(self.host, self.root, cwd);
            if let Some(below) = self.worktrees.iter().find_map(|worktree| below(worktree, &real)) {
                return (RepositoryTie::Worktree, below.to_owned());
            }
            if matches!(self.host.files.stat(&real), Ok(Some(_))) {
                return self.place_other_folder(&real);
            }
        }
        let name = cwd.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next();
        let is_namesake = !self.root.is_empty() && name == Some(path::file_name(self.root));
        (if is_namesake { RepositoryTie::Guess } else { RepositoryTie::Unknown }, String::new())
    }

    fn place_other_folder(&self, folder: &str) -> Place {
        if self.remotes.is_empty() || !remotes(self.host, folder).iter().any(|url| self.remotes.contains(url))
        {
            return (RepositoryTie::Elsewhere, String::new());
        }
        (
            RepositoryTie::Clone,
            path::normalise(git(self.host, &["-C", folder, "rev-parse", "--show-prefix"]).trim()),
        )
    }
}

/// The rest of `file` if it is `folder` or lies in it, compared part by part.
pub fn below<'a>(folder: &str, file: &'a str) -> Option<&'a str> {
    let rest = file.strip_prefix(folder)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

fn real_path(host: &Host, root: &str, folder: &str) -> String {
    let folder = if folder.starts_with('/') { folder.to_owned() } else { folder.replace('\\', "/") };
    path::join(root, &host.files.resolve(&folder).unwrap_or(folder))
}

/// Empty where there is no git or no repository: the project's own folder is then the only tie.
fn git(host: &Host, args: &[&str]) -> String {
    String::from_utf8_lossy(&host.git.run(args).ok().flatten().unwrap_or_default()).into_owned()
}

fn remotes(host: &Host, folder: &str) -> Vec<String> {
    let listed = git(host, &["-C", folder, "config", "--get-regexp", r"^remote\..*\.url$"]);
    listed.lines().filter_map(|line| line.split_once(' ')).map(|(_, url)| normalise_remote(url)).collect()
}

/// `git@host:a/b.git` and `https://user@host/a/b` are one remote.
fn normalise_remote(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (has_scheme, rest) = url.split_once("://").map_or((false, url.as_str()), |(_, rest)| (true, rest));
    let (authority, repository) = rest.split_once(if has_scheme { '/' } else { ':' }).unwrap_or(("", rest));
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", repository.trim_matches('/').trim_end_matches(".git"))
}
