use crate::world::World;
use stage_model::condition::{Condition, Verdict};
use stage_model::history::Recorded;
use stage_model::recording::Moment;

#[test]
fn the_language_mixes_numbers_and_guards_absence() {
    let (world, _) = World::new(1);
    let (figures, changed_at) = Default::default();
    let moment = Moment { frame: &world.frame, events: &[], lag: 0, figures: &figures, changed: &[], newest_before: 0 };
    let verdict = |source: &str| Condition::new(source)?.evaluate(&mut Recorded::new(moment, &changed_at));
    for source in [
        "1 + 0.5 > 1",
        "7 % 4 == 3 && abs(-2) == max(1, 2)",
        "frame in [1, 2]",
        "!exists('X') || node('X').health > 0",
        "count('nobody') == 0",
        "1 / 2 == 0.5 && 3 == 3.0 && [1, 2.0] == [1.0, 2] && 'a' + 'b' == 'ab' && 1 != null",
        "76561198012345679 != 76561198012345681 && 76561198012345679 + 2 == 76561198012345681",
        "9007199254740993 > 9007199254740992.0 && 9223372036854775807 + 1 > 0",
    ] {
        assert_eq!(verdict(source), Ok(Verdict::Holds), "{source}");
    }
    assert_eq!(verdict("node('X').health > 0"), Ok(Verdict::Lacks("X".into())));
    let deep = format!("{}true{}", "(".repeat(400), ")".repeat(400));
    for (source, cause) in [
        ("1 +", "column"),
        ("true and false", "&&"),
        ("exist('X')", "\"exists\""),
        ("health < 5", "health"),
        ("node('X')", "needs a property"),
        ("distance('A') < 1", "two quoted names"),
        ("1 == 'RUN'", "compares a number with text"),
        ("true != 1", "compares true or false with a number"),
        ("1 in ['a', 'b']", "compares a number with text"),
        ("1 + 1", "not true or false"),
        ("[1].all(x, x > 0)", "no loops"),
        (&deep, "condition"),
        (&"!".repeat(900), "at most"),
    ] {
        let message = verdict(source).unwrap_err().message;
        assert!(message.contains(cause), "{source}: {message}");
    }
}
