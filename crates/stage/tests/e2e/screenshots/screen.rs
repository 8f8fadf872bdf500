use super::{Picture, shoot};
use crate::support::*;
use serde_json::json;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

fn on_stage() -> Agent {
    let sandbox = Sandbox::new().with_display();
    let settings = "[display]\n\nwindow/size/viewport_width=640\nwindow/size/viewport_height=360";
    sandbox.playing(&sandbox.project("game", include_str!("stage_set.gd"), settings))
}

impl Picture {
    fn is(&self, x: f64, y: f64, colour: [u8; 3]) -> bool {
        self.at(x, y).iter().zip(colour).all(|(found, expected)| found.abs_diff(expected) < 12)
    }

    /// The colour fills the middle, and stops short of each edge.
    #[track_caller]
    fn assert_frames(&self, colour: [u8; 3], when: &str) {
        let inside = [(0.35, 0.35), (0.65, 0.65)].iter().all(|&(x, y)| self.is(x, y, colour));
        let outside = [(0.01, 0.5), (0.99, 0.5), (0.5, 0.01), (0.5, 0.99)].iter().all(|&(x, y)| !self.is(x, y, colour));
        assert!(inside && outside, "{when}: {}", self.reply);
    }
}

#[test]
fn crops_and_labels_find_their_nodes_in_every_stretch_mode() {
    let agent = on_stage();
    agent.eval("get_window().size = Vector2i(1000, 700)");
    for (mode, aspect) in
        [("DISABLED", "KEEP"), ("CANVAS_ITEMS", "KEEP"), ("CANVAS_ITEMS", "EXPAND"), ("VIEWPORT", "KEEP")]
    {
        agent.eval(&format!(
            "get_window().content_scale_mode = Window.CONTENT_SCALE_MODE_{mode}\n\
             get_window().content_scale_aspect = Window.CONTENT_SCALE_ASPECT_{aspect}"
        ));
        agent.step(2);
        for (node, colour) in [("Corner", RED), ("Cube", GREEN), ("Inner", BLUE), ("Popped", [255, 255, 0])] {
            shoot(&agent, json!({ "node": node })).assert_frames(colour, &format!("{node} in {mode}, {aspect}"));
        }
        // The reply's rectangle turns a place in the picture into the viewport pixels that a click takes.
        let whole = shoot(&agent, json!({}));
        let [width, height] = [2, 3].map(|side| whole.reply["rect"][side].as_f64().unwrap());
        assert!(whole.is(40.0 / width, 30.0 / height, RED) && !whole.is(48.0 / width, 30.0 / height, RED), "{mode}");
    }
    let mut names = shoot(&agent, json!({ "labels": true })).labelled(&agent);
    names.sort();
    assert_eq!(names, ["Corner", "Cube", "Inner", "Popped"]);
    assert_mentions(&agent.error("screenshot", json!({ "node": "Behind" })), &["Behind", "not on the screen", "map"]);
    assert_mentions(&agent.error("screenshot", json!({ "node": "Hidden" })), &["Hidden", "is hidden"]);
}

#[test]
fn the_picture_is_fresh_and_bounded_and_the_game_does_not_notice() {
    let agent = on_stage();
    let drawn = agent.eval("drawn");
    agent.eval("get_node(\"Corner\").position = Vector2(500, 20)\nget_node(\"Cube\").position.x = -3");
    let frozen = shoot(&agent, json!({ "node": "Corner" }));
    frozen.assert_frames(RED, "moved while frozen");
    shoot(&agent, json!({ "node": "Cube" })).assert_frames(GREEN, "moved while frozen");
    assert_eq!((agent.eval("drawn"), &frozen.reply["frame"]), (drawn, &json!(2)));

    // The engine draws nothing by itself, as when the window is minimised.
    agent.eval("RenderingServer.render_loop_enabled = false\nget_window().mode = Window.MODE_MINIMIZED");
    agent.eval("get_node(\"Corner\").color = Color.BLUE");
    agent.step(2);
    let minimised = shoot(&agent, json!({ "node": "Corner" }));
    minimised.assert_frames(BLUE, "minimised");
    assert!(frozen.reply["note"].is_string() && minimised.reply["note"].is_null());

    agent.eval("get_window().mode = Window.MODE_WINDOWED\nget_viewport().disable_3d = true");
    agent.eval("get_window().size = Vector2i(3840, 2160)");
    agent.step(2);
    let huge = shoot(&agent, json!({}));
    assert_eq!((huge.size, &huge.reply["rect"]), ([1024, 576], &json!([0, 0, 3840, 2160])));
    assert!(huge.is(520.0 / 3840.0, 35.0 / 2160.0, BLUE));
    assert_eq!(shoot(&agent, json!({ "max_size": 200 })).size, [200, 113]);
}

#[test]
fn a_game_with_hdr_2d_has_the_colours_of_its_screen() {
    let sandbox = Sandbox::new().with_display();
    let grey = "extends ColorRect\nfunc _ready():\n\tcolor = Color(0.5, 0.5, 0.5)\n\tsize = Vector2(2000, 2000)\n";
    let agent = sandbox.playing(&sandbox.project("game", grey, "[rendering]\nviewport/hdr_2d=true"));
    assert!(shoot(&agent, json!({})).at(0.5, 0.5).iter().all(|channel| (127..=128).contains(channel)));
}
