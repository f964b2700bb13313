//! The heat map in a terminal. The bar's weight carries the label, so it reads without colour.

use std::fmt::Write;

use crate::diff::{excerpt, printable};
use crate::document::text::count;
use crate::document::text::grouped;
use crate::report::{BlockLabel, BlockMap, MappedBlock, totals};

fn bar(label: BlockLabel) -> &'static str {
    match label {
        BlockLabel::LoadBearing => "██",
        BlockLabel::Tested | BlockLabel::Redundant => "▒▒",
        BlockLabel::NoEffectSeen => "░░",
        BlockLabel::Untested => "··",
    }
}

pub fn heat_text(map: &BlockMap) -> String {
    let mut text = " Line Tokens    Label           Block\n".to_owned();
    for MappedBlock { line, tokens, label, text: block, evidence, disciplines, .. } in &map.blocks {
        let _ =
            writeln!(text, "{line:5} {tokens:6} {} {:14}  {}", bar(*label), label.name(), excerpt(block, 66));
        if !disciplines.is_empty() {
            let _ = writeln!(text, "{:12} {} {:14}    {}", "", bar(*label), "", excerpt(evidence, 160));
        }
    }
    text.push('\n');
    for (label, blocks, tokens) in totals(&map.blocks) {
        let _ = writeln!(
            text,
            "{} {:14} {:>7} tokens in {}",
            bar(label),
            label.name(),
            grouped(tokens),
            count(blocks, "block")
        );
    }
    printable(&format!("{text}{}", map.cost()))
}
