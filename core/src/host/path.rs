//! Paths as text, with `/` between their parts on every platform.

/// Removes `.`, repeated slashes, and each `..` that has a parent to cancel. The root is `""`.
pub fn normalise(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\'])
        || matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Whether the text names something in the project. Pass it a resolved path to count symlinks.
pub fn is_inside(path: &str) -> bool {
    !is_absolute(path) && normalise(&path.replace('\\', "/")).split('/').next() != Some("..")
}

pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || is_absolute(path) {
        normalise(path)
    } else {
        normalise(&format!("{folder}/{path}"))
    }
}

/// The way from `folder` to `path`. Both are normalised, and both or neither are absolute.
pub fn relative(folder: &str, path: &str) -> String {
    let parts = |text| str::split(text, '/').filter(|part| !part.is_empty());
    let common = parts(folder).zip(parts(path)).take_while(|(a, b)| a == b).count();
    parts(folder).skip(common).map(|_| "..").chain(parts(path).skip(common)).collect::<Vec<_>>().join("/")
}

pub fn parent(path: &str) -> &str {
    path.rfind('/').map_or("", |slash| &path[..slash.max(1)])
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name without its last extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or(name, |(stem, _)| stem)
}

/// Each run of anything but letters and digits as one `-`, trimmed.
pub fn slug(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_what_leaves_the_project() {
        for path in ["../a", "a/../../b", "/etc/a", "C:/a", "a\\..\\..\\b"] {
            assert!(!is_inside(path), "{path}");
        }
        for path in ["a", "a/../b", "./..a", ""] {
            assert!(is_inside(path), "{path}");
        }
    }

    #[test]
    fn joins_and_splits() {
        assert_eq!(join("a/b", "../c.md"), "a/c.md");
        assert_eq!(join("", "./c.md"), "c.md");
        assert_eq!((parent("/a"), parent("a"), parent("a/b/c")), ("/", "", "a/b"));
        assert_eq!((stem("a/b.md"), stem(".cursorrules")), ("b", ".cursorrules"));
        assert_eq!((relative("a/b", "a/c/d.md"), relative("", "a")), ("../c/d.md".into(), "a".into()));
        assert_eq!(slug("/docs/AGENTS.md"), "docs-AGENTS-md");
    }
}
