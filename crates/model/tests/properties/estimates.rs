use crate::world::World;
use stage_model::entry::{Detail, entry};
use stage_model::estimate::least_tokens;

#[test]
fn no_entry_has_fewer_tokens_than_its_estimate() {
    for seed in 0..50 {
        let (mut world, _) = World::new(seed);
        (0..20).for_each(|_| drop(world.tick()));
        for (id, _) in world.frame.things() {
            let fields = entry(&world.frame, id, if seed % 2 == 0 { Detail::Full } else { Detail::Standard });
            let text = serde_json::to_string(&fields).unwrap();
            assert!(least_tokens(&fields) <= stage_tokens::count(&text), "{text}");
        }
    }
}
