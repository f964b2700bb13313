//! The one way out of the page: the engine's requests to the user's endpoint.

use gloo_net::http::Request;
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Headers, ReferrerPolicy, RequestCredentials, RequestRedirect, Response};

/// The engine streams the body and aborts through `signal`. `headers` is a JSON list of pairs.
#[wasm_bindgen]
pub async fn post(
    url: String,
    headers: String,
    body: String,
    signal: AbortSignal,
) -> Result<Response, JsValue> {
    // gloo-net's own setter would trap on a key that no header can hold.
    let headers = Headers::new_with_str_sequence_sequence(&js_sys::JSON::parse(&headers)?)?;
    let request = Request::post(&url)
        .headers(gloo_net::http::Headers::from_raw(headers))
        // A redirect could carry the key to another host.
        .redirect(RequestRedirect::Error)
        .credentials(RequestCredentials::Omit)
        .referrer_policy(ReferrerPolicy::NoReferrer)
        .abort_signal(Some(&signal));
    let sent = async { request.body(body)?.send().await };
    sent.await.map(Response::from).map_err(|fault| JsError::new(&fault.to_string()).into())
}
