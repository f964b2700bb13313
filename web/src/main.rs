//! The workbench. It shows and asks; `loadbearing-core` decides.

mod bridge;
mod endpoint;
mod http;
mod job;
mod project;
mod route;
mod screens;
mod shell;
mod state;
mod ui;

fn main() {
    std::panic::set_hook(Box::new(|panic| bridge::crashed(&panic.to_string())));
    leptos::mount::mount_to_body(shell::Shell);
}
