//! Many calls at once: the queue, groups, caps, cancelling and the journal.

use super::*;
use crate::ErrorKind;

fn asks_about(body: &Value, number: usize) -> bool {
    body["messages"][1]["content"] == format!("question {number}")
}

#[test]
fn calls_fan_out_at_once_and_queueing_does_not_count_towards_the_timeout() {
    let rig = Rig::new(|_, _| fine());
    rig.ask_all(&rig.models(json!({"timeout": 0.15})), 100).unwrap();
    assert_eq!(rig.starts(), (0..100).map(|call| call / 8 * LATENCY_MS).collect::<Vec<_>>());
}

#[test]
fn a_chain_does_not_overtake_the_queue() {
    let rig = Rig::new(|_, _| fine());
    let models = &rig.models(json!({}));
    rig.run(all(
        (0..12).map(|case| async move { ask(models, case).await.and(ask(models, 100 + case).await) })
    ))
    .unwrap();
    assert_eq!(rig.time.elapsed.get(), 3 * LATENCY_MS);
}

#[test]
fn only_anthropics_cache_makes_calls_wait_for_a_first_reply() {
    let long = "A long document. ".repeat(400);
    for (api, shared, starts) in
        [("anthropic", &*long, [0, 100, 100]), ("anthropic", "short", [0; 3]), ("openai", &long, [0; 3])]
    {
        let rig = Rig::new(|_, _| fine());
        let models = &rig.models(json!({"api": api}));
        rig.run(all((0..3).map(|n| async move { models.ask::<Word>(&prompt(shared, n), |_| Ok(())).await })))
            .unwrap();
        assert_eq!(rig.starts(), starts);
    }
}

#[test]
fn a_failure_keeps_calls_in_flight_and_starts_no_more() {
    let rig = Rig::new(|_, body| if asks_about(body, 0) { status(400, "no") } else { fine() });
    let error = rig.ask_all(&rig.models(json!({"concurrency": 3})), 50).unwrap_err();
    assert_eq!((error.code.as_str(), rig.starts().len(), rig.journal().len()), ("rejected", 3, 2));
}

#[test]
fn a_tolerated_failure_stops_only_its_own_group() {
    let rig = Rig::new(|_, body| if asks_about(body, 0) { status(400, "no") } else { fine() });
    let models = &rig.models(json!({"concurrency": 1}));
    let group =
        |first: usize| async move { Ok(all((first..first + 3).map(|n| ask(models, n))).await.is_ok()) };
    assert_eq!(rig.run(all([group(0), group(10)])).unwrap(), [false, true]);
    assert_eq!(rig.starts().len(), 4);
}

#[test]
fn a_failure_stops_nested_groups_and_is_the_error_reported() {
    let rig = Rig::new(|_, body| if asks_about(body, 10) { status(400, "no") } else { fine() });
    let models = &rig.models(json!({"concurrency": 2}));
    let chain = |first: usize| async move {
        ask(models, first).await?;
        all((first + 1..first + 9).map(|n| ask(models, n))).await
    };
    assert_eq!(rig.run(all([chain(0), chain(10)])).unwrap_err().code, "rejected");
    assert_eq!(rig.starts().len(), 3);
}

#[test]
fn a_refused_key_is_not_tried_again_by_later_calls() {
    let rig = Rig::new(|_, _| status(401, "no"));
    let models = rig.models(json!({}));
    let codes = [0, 1].map(|number| rig.run(ask(&models, number)).unwrap_err().code);
    assert_eq!((codes, rig.starts().len()), (["unauthorized"; 2].map(String::from), 1));
}

#[test]
fn a_429_slows_every_call() {
    let rig = Rig::new(|call, _| {
        if call == 0 { Served::Body(429, vec![("retry-after", "3")], String::new()) } else { fine() }
    });
    rig.ask_all(&rig.models(json!({"concurrency": 2})), 4).unwrap();
    assert!(rig.starts()[2..].iter().all(|&start| start >= 3100), "{:?}", rig.starts());
}

#[test]
fn the_call_cap_counts_failed_calls_and_those_in_flight() {
    let rig = Rig::new(|call, _| if call == 0 { status(500, "oops") } else { fine() });
    let error = rig.ask_all(&rig.models(json!({"spend_calls": 5})), 20).unwrap_err();
    assert_eq!((error.kind, rig.starts().len(), rig.journal().len()), (ErrorKind::SpendCap, 5, 4));
}

#[test]
fn the_token_cap_is_never_passed_and_is_used_up() {
    let rig = Rig::new(|_, _| fine());
    let models = rig.models(json!({"spend_tokens": 1000}));
    assert_eq!(rig.ask_all(&models, 20).unwrap_err().kind, ErrorKind::SpendCap);
    assert_eq!(models.spent().input_tokens + models.spent().output_tokens, 770);
    assert!(rig.sent("/max_tokens").iter().all(|cap| cap.as_u64().unwrap() < 1000));
}

#[test]
fn cancelling_keeps_calls_in_flight_and_ends_waits() {
    let rig = Rig::new(|call, _| {
        if call == 0 { Served::Body(503, vec![("retry-after", "60")], String::new()) } else { fine() }
    });
    rig.time.cancel_at.set(Some(150));
    let error = rig.ask_all(&rig.models(json!({"concurrency": 2})), 9).unwrap_err();
    assert_eq!((error, rig.starts().len(), rig.journal().len()), (Error::cancelled(), 3, 2));
    assert!(rig.time.elapsed.get() <= 300);
}

#[test]
fn the_journal_is_keyed_by_endpoint_model_arm_and_sample() {
    let rig = Rig::new(|_, _| fine());
    let replayed = |settings: Value, prompt: Prompt| {
        rig.run(rig.models(settings).ask::<Word>(&prompt, |_| Ok(()))).unwrap().replayed
    };
    let same = || prompt("Say a word.", 0);
    assert!(!replayed(json!({}), same()));
    assert!(replayed(json!({"api_key": "another", "spend_calls": 0}), same().max_tokens(5)));
    for (settings, prompt) in [
        (json!({"base_url": "http://localhost:2"}), same()),
        (json!({"roles": {"judge": "other"}}), same()),
        (json!({"fresh": true}), same()),
        (json!({}), same().arm("b")),
        (json!({}), same().sample(1)),
    ] {
        assert!(!replayed(settings, prompt));
    }
}

#[test]
fn one_question_asked_twice_at_once_gets_one_reply() {
    let rig = Rig::new(|call, _| says(&json!({"word": call.to_string()}).to_string()));
    let models = rig.models(json!({"fresh": true}));
    let answers = rig.run(all([ask(&models, 0), ask(&models, 0)])).unwrap();
    assert_eq!((&answers[0].value, rig.starts().len()), (&answers[1].value, 1));
}

#[test]
fn a_torn_entry_costs_one_call_and_a_newer_one_is_an_error() {
    let rig = Rig::new(|_, _| fine());
    rig.ask_all(&rig.models(json!({})), 3).unwrap();
    rig.host.files.write(&rig.journal()[0], b"{\"version\":1,\"pro\xc3").unwrap();
    let models = rig.models(json!({}));
    rig.ask_all(&models, 3).unwrap();
    let (spent, whole) = (models.spent(), models.spent().including_replayed());
    assert_eq!((spent.calls, spent.replayed, spent.input_tokens), (1, 2, 100));
    assert_eq!((whole.calls, whole.input_tokens, whole.output_tokens), (3, 300, 30));

    rig.host.files.write(&rig.journal()[0], b"{\"version\":2}").unwrap();
    assert_eq!(rig.ask_all(&rig.models(json!({})), 3).unwrap_err().code, "newer-format");
}

#[test]
fn another_model_version_and_a_truncated_prompt_are_warned_of() {
    let rig = Rig::new(|call, _| {
        ok(completion(r#"{"word": "a"}"#, "stop").to_string().replace("m-1", &format!("m-{call}")))
    });
    rig.ask(json!({})).unwrap();
    assert_eq!(rig.warnings(), "");
    let models = rig.models(json!({}));
    rig.ask_all(&models, 2).unwrap();
    assert!(rig.warnings().contains("m-0 and m-1"));
    rig.run(models.ask::<Word>(&prompt(&"word ".repeat(2000), 0), |_| Ok(()))).unwrap();
    assert!(rig.warnings().contains("OLLAMA_CONTEXT_LENGTH"));
}

#[test]
fn a_recording_holds_what_was_used_and_replays_with_nothing_else() {
    let live = Rig::new(|_, _| fine());
    live.ask_all(&live.models(json!({})), 5).unwrap();
    let models = live.models(json!({}));
    live.ask_all(&models, 2).unwrap();
    let recording = models.recording();
    assert_eq!(recording.lines().count(), 3);

    let rig = Rig::new(|_, _| fine());
    let replay = Models::replay(&rig.host, &recording).unwrap();
    rig.run(all([ask(&replay, 1), ask(&replay, 0)])).unwrap();
    assert_eq!((replay.recording(), replay.name(Role::Judge)), (recording, "m".into()));
    assert_eq!(rig.run(ask(&replay, 2)).unwrap_err().code, "recording-outdated");
    assert_eq!((rig.starts().len(), rig.journal().len()), (0, 0));
}
