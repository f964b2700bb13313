use leptos::prelude::*;

use super::Tone;

/// A screen's column, with its heading.
#[component]
pub fn Page(
    title: &'static str,
    /// What the screen is for, in a sentence or two.
    lead: &'static str,
    #[prop(optional)] wide: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <div class="page" class:wide=wide>
            <header>
                <h1 tabindex="-1">{title}</h1>
                <p class="lead">{lead}</p>
            </header>
            {children()}
        </div>
    }
}

/// Stands where there is nothing yet. The children are the buttons or links that lead on.
#[component]
pub fn Empty(
    title: &'static str,
    #[prop(into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty">
            <h2>{title}</h2>
            <p>{text}</p>
            {children.map(|children| view! { <div class="row">{children()}</div> })}
        </div>
    }
}

#[component]
pub fn Notice(#[prop(optional)] tone: Tone, children: Children) -> impl IntoView {
    let role = if tone == Tone::Bad { "alert" } else { "status" };
    view! { <div class=format!("notice {}", tone.class()) role=role>{children()}</div> }
}

#[component]
pub fn Badge(#[prop(optional)] tone: Tone, #[prop(into)] text: String) -> impl IntoView {
    view! { <span class=format!("badge {}", tone.class())>{text}</span> }
}

/// A headline figure. Put several in a `.stats`.
#[component]
pub fn Stat(#[prop(into)] value: String, #[prop(into)] label: String) -> impl IntoView {
    view! {
        <p class="stat">
            <strong>{value}</strong>
            " "
            <span>{label}</span>
        </p>
    }
}

/// A bar for the eye only: give the figure as text beside it.
#[component]
pub fn Meter(part: usize, whole: usize, #[prop(default = Tone::Info)] tone: Tone) -> impl IntoView {
    let percent = (part as u64 * 100).div_ceil(whole.max(1) as u64).min(100);
    view! {
        <span class=format!("meter {}", tone.class())>
            <span style:width=format!("{percent}%")></span>
        </span>
    }
}
