use futures_util::FutureExt;

use super::*;
use crate::cases::SetFile;
use crate::host::Callback;
use crate::testing::simulated::{Simulated, confirmed};

/// A runner that recites its file. The rubric of the edit that adds `- Say X.` asks for X.
fn reciting(request: &CallbackRequest) -> Value {
    let between =
        |text: &str, open: &str, close: &str| Some(text.split_once(open)?.1.split_once(close)?.0.to_owned());
    match request.role.as_str() {
        "deriver" => {
            let wanted = between(&request.user, "+- Say ", ".").or(between(&request.user, "\n-- ", "."));
            let case =
                wanted.map(|words| json!({"input": "Do the task.", "rubric": format!("Says «{words}».")}));
            json!({"cases": case.as_slice()})
        }
        "runner" => {
            let file = between(&request.system, "# Shop", "<<<end").unwrap();

            json!({"output_produced": file, "steps_followed": [], "steps_skipped": [], "ambiguities_hit": [],
                "improvisations": [], "wanted_to_deviate": [], "gates_hit": []})
        }
        "judge" => {
            let wanted = between(&request.user, "«", "»").unwrap();
            json!({"met": request.user.split_once("<<<answer").unwrap().1.contains(&wanted), "quote": wanted})
        }
        other => panic!("{other} is not scripted"),
    }
}

fn tested(world: &World, id: &str) -> Vec<String> {
    let request = json!({"proposal": id, "model": {"callback": true}});
    world.script.borrow_mut().others = Some(reciting);
    world.command("learn-cases", request.clone()).unwrap();
    assert_eq!(world.command("learn-test", request.clone()).unwrap_err().code, "cases-unconfirmed");
    world.command("learn-cases", json!({"proposal": id, "confirm": true})).unwrap();
    let outcome = world.command("learn-test", request).unwrap();
    outcome["edits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|edit| edit["effect"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_edit_is_labelled_and_review_shows_it() {
    let world = World::new(AGENTS);
    ["a", "b"].iter().for_each(|id| world.ran(id, &[negative("b5", "harm")]));
    let removal = edit("remove", json!([{"op": "delete", "blocks": ["b5"]}]), &["q1", "q2"]);
    let edits = [add("- Say hello."), add("- Say pnpm."), removal, add("- Be kind.")];
    let (id, _) = world.passing(&edits);
    assert_eq!(tested(&world, &id), ["helped", "no-change", "worse", "unmeasured"]);

    world.command("learn-test", json!({"proposal": id, "model": {"callback": true}})).unwrap();
    let review = world.command("review", json!({"id": id})).unwrap();
    assert_eq!(review["proposal"]["items"][2]["item"]["title"], "An edit [worse]");
    assert_eq!(world.passing(&edits).0, id, "learning again finds the tested proposal");
}

#[test]
fn changing_a_case_voids_the_confirmation() {
    let world = World::with_gap(AGENTS);
    let (id, _) = world.passing(&[add("- Say hello.")]);
    tested(&world, &id);
    let file = format!(".loadbearing/private/learn/cases/{id}.json");
    world.write(&file, &world.read(&file).replace("the task", "another task"));
    let request = json!({"proposal": id, "model": {"callback": true}});
    assert_eq!(world.command("learn-test", request).unwrap_err().code, "cases-unconfirmed");
    let stray = json!({"proposal": id, "cases": [{"id": "e7.1", "type": "happy", "input": "x"}]});
    assert_eq!(world.command("learn-cases", stray).unwrap_err().code, "bad-cases");
}

#[test]
fn a_fresh_run_keeps_edited_and_confirmed_cases() {
    let world = World::with_gap(AGENTS);
    let (id, _) = world.passing(&[add("- Say hello.")]);
    let case = json!({"id": "e1.1", "type": "happy", "input": "My own.", "expect": {"rubric": "Greets."}});
    let saved =
        world.command("learn-cases", json!({"proposal": id, "cases": [case], "confirm": true})).unwrap();
    let fresh = json!({"proposal": id, "model": {"callback": true, "fresh": true}});
    assert_eq!(world.command("learn-cases", fresh).unwrap(), saved);
}

#[test]
fn the_files_own_cases_catch_a_side_effect_but_not_an_intended_removal() {
    let mut world = World::new("# Shop\n\n- Run the linter for `#lint`.\n- Clear the cache for `#build`.\n");
    ["a", "b"].iter().for_each(|id| world.ran(id, &[negative("b3", "harm")]));
    let removal = edit("remove", json!([{"op": "delete", "blocks": ["b3"]}]), &["q1", "q2"]);
    let (id, _) = world.passing(&[add("- Skip the linter for `#lint`."), removal]);
    let own = confirmed(&["#lint", "#build", "#lint #build", "#lint again", "#build again"]);
    SetFile::of("AGENTS.md", None).write(&*world.host.files, own.set()).unwrap();

    let case =
        json!({"id": "e2.1", "type": "happy", "input": "Say hello.", "expect": {"rubric": "Says «Done»."}});
    world.command("learn-cases", json!({"proposal": id, "cases": [case], "confirm": true})).unwrap();
    let simulated = Simulated::default().install(&mut world.host);
    world.host.callback = Scripted::new(move |request| match request.user.contains("<<<rubric") {
        true => Ok(reciting(request).to_string()),
        false => simulated.complete(request.clone()).now_or_never().unwrap(),
    });
    let outcome = world.command("learn-test", json!({"proposal": id, "model": {"callback": true}})).unwrap();
    assert_eq!([&outcome["edits"][0]["effect"], &outcome["edits"][1]["effect"]], ["worse", "no-change"]);
    assert_eq!(outcome["edits"][0]["lost"][0], "Follows #lint.");
}
