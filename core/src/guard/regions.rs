//! Regions that comments mark as kept or as generated.

use crate::document::{BlockKind, Document, Span, text};

#[derive(PartialEq)]
enum Marker {
    Keep,
    EndKeep,
    Begin,
    End,
    /// The whole file is a tool's output.
    Generated,
}

fn marker(comment: &str) -> Option<Marker> {
    let inner = comment.strip_prefix("<!--")?.split("-->").next()?;
    let inner = text::fold_whitespace(inner).to_lowercase();
    let words: Vec<&str> =
        inner.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    // Generators put the word first or last ("BEGIN x", "x:start"), or close a short label with it.
    let edge = |wanted: &[&str]| {
        let label =
            if words.len() <= 4 { &words[..] } else { &[words[0], words[1], words[words.len() - 1]][..] };
        label.iter().any(|word| wanted.contains(word))
    };
    match inner.as_str() {
        "loadbearing:keep" => Some(Marker::Keep),
        "/loadbearing:keep" => Some(Marker::EndKeep),
        _ if edge(&["end"]) => Some(Marker::End),
        _ if edge(&["begin", "start"]) => Some(Marker::Begin),
        _ if inner.contains("generated")
            && (inner.contains("do not edit") || inner.contains("don't edit")) =>
        {
            Some(Marker::Generated)
        }
        _ => None,
    }
}

/// In order, with their markers. A keep marker that is never closed reaches to the end of the file,
/// as does a lone "generated, do not edit".
pub(super) fn find(document: &Document) -> Vec<Span> {
    let comments = document.blocks().iter().flat_map(|block| match block.kind {
        BlockKind::Comment => std::slice::from_ref(&block.span),
        _ => &block.html[..],
    });
    let mut regions = Vec::new();
    let (mut keep, mut generated, mut begun) = (None, None, Vec::new());
    for span in comments {
        let comment = document.slice(span);
        match marker(comment) {
            Some(Marker::Keep) if comment.contains("/loadbearing:keep") => regions.push(span.clone()),
            Some(Marker::Keep) => keep = keep.or(Some(span.start)),
            Some(Marker::EndKeep) => regions.extend(keep.take().map(|start| start..span.end)),
            Some(Marker::Begin) => begun.push(span.start),
            Some(Marker::End) => {
                regions.extend(begun.pop().or_else(|| generated.take()).map(|start| start..span.end))
            }
            Some(Marker::Generated) if begun.is_empty() => generated = generated.or(Some(span.start)),
            _ => {}
        }
    }
    regions.extend([keep, generated].into_iter().flatten().map(|start| start..document.text().len()));
    regions.sort_by_key(|region| region.start);
    regions
}
