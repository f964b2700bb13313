//! One edit: what it changes, why, and whether it is in.

use leptos::prelude::*;
use loadbearing_core::diff::{DiffPiece, DiffSide, printable};
use loadbearing_core::proposal::{Choice, ItemLabel, ItemView};

use crate::ui::Badge;

/// `decide` takes the item's id. Without it, the item has no buttons.
pub fn view(view: ItemView, decide: Option<Callback<(String, Choice)>>) -> AnyView {
    let ItemView { item, selected, words, decision, .. } = view;
    let rejected = decision.is_some_and(|decision| decision.choice == Choice::Rejected);
    let button = |decide: Callback<(String, Choice)>, label: &'static str, choice, pressed: bool| {
        let id = item.id.clone();
        view! {
            <button class="button" aria-pressed=pressed.to_string() on:click=move |_| decide.run((id.clone(), choice))>
                {label}
            </button>
        }
    };
    let buttons = decide.map(|decide| {
        view! {
            <div class="segments">
                {button(decide, "Accept", Choice::Accepted, selected)}
                {button(decide, "Reject", Choice::Rejected, rejected)}
            </div>
        }
    });
    let quotes = item.quotes.into_iter().map(|quote| {
        view! { <blockquote><p class="lines">{printable(&quote.text)}</p> <p class="hint">{quote.source}</p></blockquote> }
    });
    view! {
        <article class="card edit" class:out=!selected aria-label=format!("Edit {}", item.id)>
            <header class="row spread">
                <div class="stack tight">
                    <h2>{item.title}</h2>
                    <p class="row">
                        <Badge text=item.kind />
                        {super::tested(item.label == ItemLabel::Tested)}
                        <span class="hint">{format!("{:+} tokens", item.tokens)}</span>
                    </p>
                </div>
                {buttons}
            </header>
            {(!item.reason.is_empty()).then(|| view! { <p class="lines">{printable(&item.reason)}</p> })}
            {quotes.collect_view()}
            {(!words.is_empty()).then(|| view! { <pre class="diff">{words.into_iter().map(piece).collect_view()}</pre> })}
        </article>
    }
    .into_any()
}

/// Invisible characters are spelled out, so that an edit cannot hide words from its reviewer.
pub fn piece(piece: DiffPiece) -> AnyView {
    let text = printable(&piece.text);
    match piece.side {
        DiffSide::Same => text.into_any(),
        DiffSide::Removed => view! { <del>{text}</del> }.into_any(),
        DiffSide::Added => view! { <ins>{text}</ins> }.into_any(),
    }
}
