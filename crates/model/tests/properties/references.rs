use crate::world::World;
use stage_model::node::NodeId;

#[test]
fn every_key_and_path_leads_back_to_its_node() {
    for seed in 0..40 {
        let (mut world, _) = World::new(seed);
        (0..60).for_each(|_| drop(world.tick()));
        let frame = &world.frame;
        let ids: Vec<NodeId> = frame.nodes.iter().map(|(id, _)| id).collect();
        for (id, key) in ids.iter().zip(frame.keys(&ids)) {
            assert_eq!(frame.resolve(&key), Ok(*id), "seed {seed}: key {key}");
            assert_eq!(frame.resolve(&frame.path(*id)), Ok(*id), "seed {seed}: {}", frame.path(*id));
        }
    }
}
