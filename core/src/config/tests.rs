use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::Result;
use crate::testing::{host, seeded};

fn resolved(mut settings: Value, project: &str, user: &str) -> Result<Resolved> {
    settings["user_config"] = "user.toml".into();
    let host = host(&[(PROJECT_CONFIG, project), ("user.toml", user)]);
    resolve(&*host.files, &serde_json::from_value(settings).unwrap())
}

fn endpoint(mut settings: Value, user: &str) -> Endpoint {
    settings["model"] = "m".into();
    match resolved(settings, "", user).unwrap().provider {
        Provider::Http(endpoint) => endpoint,
        _ => panic!("not an endpoint"),
    }
}

fn failure(settings: Value, project: &str) -> crate::Error {
    resolved(settings, project, "").err().unwrap()
}

#[test]
fn base_urls_are_completed_once() {
    for (typed, api, posted) in [
        ("http://localhost:11434", "openai", "http://localhost:11434/v1/chat/completions"),
        (" HTTP://Localhost:80/v1// ", "openai", "http://localhost/v1/chat/completions"),
        ("https://a.test/v1beta/openai/", "openai", "https://a.test/v1beta/openai/chat/completions"),
        ("https://a.test/v1/chat/completions", "openai", "https://a.test/v1/chat/completions"),
        ("https://a.test/d/x/?api-version=1", "openai", "https://a.test/d/x/chat/completions?api-version=1"),
        ("http://[::1]:8080", "anthropic", "http://[::1]:8080/v1/messages"),
        ("https://a.test/v1", "anthropic", "https://a.test/v1/messages"),
        ("https://a.test/proxy", "anthropic", "https://a.test/proxy/v1/messages"),
        ("https://a.test/v1/messages", "anthropic", "https://a.test/v1/messages"),
    ] {
        assert_eq!(endpoint(json!({"base_url": typed, "api": api}), "").url.with_query(), posted);
    }
    assert_eq!(endpoint(json!({"base_url": "https://api.anthropic.com"}), "").api, Api::Anthropic);
}

#[test]
fn a_bad_url_is_refused_without_being_repeated() {
    for url in [
        "localhost:1",
        "ftp://a.test",
        "http://",
        "https://me:hunter2@a.test",
        "http://a.test:99999",
        "https://a\\b",
    ] {
        let error = failure(json!({"base_url": url, "model": "m"}), "");
        assert_eq!((error.code.as_str(), error.message.contains("hunter2")), ("bad-url", false), "{url}");
    }
}

#[test]
fn a_providers_key_goes_only_to_that_provider() {
    let env = json!({
        "OPENAI_API_KEY": "openai", "ANTHROPIC_API_KEY": "anthropic", "AZURE_OPENAI_API_KEY": "azure",
        "ANTHROPIC_BASE_URL": "https://gateway.test/claude",
    });
    for (url, key) in [
        ("https://api.openai.com/v1", Some("openai")),
        ("https://api.anthropic.com", Some("anthropic")),
        ("https://gateway.test/claude", Some("anthropic")),
        ("https://x.openai.azure.com/openai/v1", Some("azure")),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example.test/v1", None),
        ("https://api.openai.com:8443/v1", None),
        ("http://localhost:11434", None),
    ] {
        let sent = endpoint(json!({"base_url": url, "env": env}), "").key.map(|key| key.secret);
        assert_eq!(sent.as_deref(), key, "{url}");
    }
    let named = json!({"base_url": "http://localhost:1", "env": {"LOADBEARING_API_KEY": "ours\n"}});
    assert_eq!(endpoint(named, "").key.unwrap().secret, "ours");
}

#[test]
fn the_users_stored_key_and_format_stay_with_the_stored_endpoint() {
    let user = "base_url = 'https://a.test'\napi = 'anthropic'\napi_key = 'stored'";
    let (stored, other) = (endpoint(json!({}), user), endpoint(json!({"base_url": "https://b.test"}), user));
    assert_eq!((stored.api, stored.key.unwrap().secret.as_str()), (Api::Anthropic, "stored"));
    assert_eq!((other.api, other.key.is_none()), (Api::OpenAi, true));
}

#[test]
fn a_key_alone_names_no_endpoint() {
    let env =
        json!({"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "https://a.test"});
    assert_eq!(failure(json!({"model": "m", "env": env}), "").code, "no-model");
    assert_eq!(
        endpoint(json!({"api": "anthropic", "env": env}), "").url.to_string(),
        "https://a.test/v1/messages"
    );
}

#[test]
fn flags_beat_the_environment_then_the_project_then_the_user() {
    let flags = json!({"retries": 1, "env": {"LOADBEARING_RETRIES": "2", "LOADBEARING_CONCURRENCY": "2"}});
    let project = "retries = 3\nconcurrency = 3\ntimeout = 3\nspend_calls = 99\n[roles]\njudge = 'big'\n[evolve]\nx = 1";
    let user = "command = 'llm'\nmodel = 'small'\nconcurrency = 4\ntimeout = 4\nspend_calls = 10";
    let settings = resolved(flags, project, user).unwrap();
    assert_eq!((settings.retries, settings.concurrency, settings.timeout_ms), (1, 2, Some(3000)));
    assert_eq!(
        (settings.models[&Role::Judge].as_str(), settings.models[&Role::Runner].as_str()),
        ("big", "small")
    );
    assert_eq!(settings.spend_calls, Some(10), "a project cannot raise the user's cap");
}

#[test]
fn a_project_cannot_name_an_endpoint_or_a_command() {
    for project in [
        "command = 'x'",
        "base-url = 'http://a.test'",
        "[model]\nbase_url = 'http://a.test'",
        "api_key = 'k'",
    ] {
        assert_eq!(failure(json!({"callback": true}), project).code, "project-config-names-endpoint");
    }
}

#[test]
fn bad_settings_name_their_cause() {
    for (settings, project, words) in [
        (json!({"callback": true, "concurrency": 0}), "", "concurrency"),
        (json!({"callback": true, "timeout": -1}), "", "timeout"),
        (json!({"env": {"LOADBEARING_RETRIES": "many"}}), "", "LOADBEARING_RETRIES"),
        (json!({"command": "x", "base_url": "http://a.test"}), "", "Keep one"),
        (json!({"base_url": "http://a.test"}), "", "--model"),
        (json!({"base_url": "http://a.test", "api_key": "a\nb"}), "", "Copy it again"),
        (json!({}), "modle = 'x'", "`modle`"),
        (json!({}), "\n\nmodel = ", "line 3"),
        (json!({}), "version = 2", "Upgrade"),
    ] {
        let message = failure(settings, project).message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_workflow_reads_its_own_table() {
    let host = host(&[(PROJECT_CONFIG, "model = 'm'\n[evolve]\nlimit = 3\n[learn]\nlimit = 'x'")]);
    let read = |name| section::<BTreeMap<String, u32>>(&*host.files, name);
    assert_eq!((read("evolve").unwrap()["limit"], read("compose").unwrap().len()), (3, 0));
    assert!(read("learn").unwrap_err().message.contains("[learn]"));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_config_or_url_is_read_or_refused(bytes: Vec<u8>, rest in "[a-z:/\\[\\]@?#.0-9é ]{0,16}") {
        let host = host(&[]);
        host.files.write(PROJECT_CONFIG, &bytes).unwrap();
        if let Err(error) = resolve(&*host.files, &ModelSettings::callback()) {
            prop_assert!(error.message.contains(PROJECT_CONFIG));
        }
        if let Ok(url) = Url::parse(&format!("http://{rest}")) {
            prop_assert!(Url::parse(&url.with_query()).is_ok_and(|again| again.host() == url.host()));
        }
    }
}
