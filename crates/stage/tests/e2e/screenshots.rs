//! `screenshot`, judged by the pixels that the client receives.

mod map;
mod screen;

use crate::support::*;
use base64::Engine;
use serde_json::{Value, json};

struct Picture {
    reply: Value,
    size: [usize; 2],
    rgb: Vec<u8>,
}

#[track_caller]
fn shoot(agent: &Agent, arguments: Value) -> Picture {
    let result = agent.result("screenshot", arguments.clone());
    let text = &result.content[0].as_text().unwrap().text;
    assert_ne!(result.is_error, Some(true), "{arguments}: {text}");
    let reply: Value = serde_json::from_str(text).unwrap();
    assert_eq!(reply["new_errors"], Value::Null, "{arguments}");
    let png = base64::engine::general_purpose::STANDARD.decode(&result.content[1].as_image().unwrap().data).unwrap();
    assert!(std::fs::read(reply["path"].as_str().unwrap()).unwrap() == png, "the file is the picture");
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut rgb).unwrap();
    let size = [frame.width as usize, frame.height as usize];
    assert_eq!(reply["size"], json!(size));
    Picture { reply, size, rgb }
}

impl Picture {
    /// The colour at shares of its width and height.
    fn at(&self, x: f64, y: f64) -> [u8; 3] {
        assert!((0.0..1.0).contains(&x) && (0.0..1.0).contains(&y), "{x}, {y} is outside {}", self.reply);
        let [column, row] = [x * self.size[0] as f64, y * self.size[1] as f64].map(|place| place as usize);
        self.rgb.as_chunks().0[row * self.size[0] + column]
    }

    fn labels(&self) -> Vec<&str> {
        self.reply["labels"].as_array().into_iter().flatten().map(|label| label.as_str().unwrap()).collect()
    }

    /// The names of the nodes that its labels lead to.
    fn labelled(&self, agent: &Agent) -> Vec<String> {
        let name = |label| {
            let reply =
                agent.call("spatial_action", json!({ "action": "call_method", "node": label, "method": "get_name" }));
            reply["value"].as_str().unwrap().to_string()
        };
        self.labels().into_iter().map(name).collect()
    }
}

#[test]
fn wrong_calls_and_a_headless_screen_name_the_next_move() {
    let agent = arena();
    for (arguments, parts) in [
        (json!({}), &["headless", "view: \"map\""][..]),
        (json!({ "view": "mapp" }), &["map"]),
        (json!({ "view": "map", "node": "Playr" }), &["Playr", "World/Player"]),
        (json!({ "view": "map", "max_size": 3 }), &["max_size", "32"]),
        (json!({ "view": "map", "radius": -1 }), &["radius", "-1"]),
        (json!({ "from": "top" }), &["for the map"]),
        (json!({ "view": "map", "node": "Health", "from": "top" }), &["3D"]),
    ] {
        assert_mentions(&agent.error("screenshot", arguments), parts);
    }
}

#[test]
fn files_are_few_and_outside_the_project_and_replies_keep_their_budget() {
    let agent = arena();
    let paths: Vec<Value> =
        (0..53).map(|_| shoot(&agent, json!({ "view": "map", "max_size": 32 })).reply["path"].take()).collect();
    let folder = agent.sandbox.path("home/screenshots");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 50);
    let kept = |path: &Value| std::path::Path::new(path.as_str().unwrap()).exists();
    assert!(!kept(&paths[0]) && paths[10..].iter().all(kept));

    let by_command = agent.sandbox.command("screenshot", json!({ "view": "map", "max_size": 99999 }));
    assert!(by_command["path"].as_str().unwrap().starts_with(folder.to_str().unwrap()));
    assert_eq!(by_command["size"][1], 2000);
    let cut = agent.text("screenshot", json!({ "view": "map", "token_budget": 95 }));
    assert!(tokens(&cut) <= 95 && cut.contains("\"truncated\":true"), "{cut}");
}
