//! What is checked and cleared up once all ops have run.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::SceneEditor;
use crate::text::SectionId;
use crate::text::scan::links;

impl SceneEditor<'_> {
    pub fn finish(&mut self) -> Result<()> {
        self.run_trials()?;
        self.drop_needless_editables()?;
        self.drop_unused_resources()?;
        self.note_attached_tracks();
        self.check_tracks()
    }

    /// Drops the resources that this edit left without a user. Those that had none before are not its business.
    fn drop_unused_resources(&mut self) -> Result<()> {
        let scene = &self.scene;
        let used_by = |text| links(text).filter_map(|link| scene.resource(link.kind, &link.target));
        let is_resource = |id: &SectionId| matches!(scene.doc[*id].tag(), "ext_resource" | "sub_resource");
        let added = scene.doc.order().iter().copied().filter(|id| scene.doc.is_new(*id)).filter(is_resource);
        let mut suspects: Vec<SectionId> = scene.doc.former_texts().flat_map(used_by).chain(added.clone()).collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let mut uses = FxHashMap::<SectionId, usize>::default();
        scene
            .doc
            .iter()
            .flat_map(|(_, section)| used_by(section.text()))
            .for_each(|id| *uses.entry(id).or_default() += 1);
        let mut unused = FxHashSet::default();
        while let Some(id) = suspects.pop() {
            if uses.get(&id).is_none_or(|count| *count == 0) && unused.insert(id) {
                for inner in used_by(scene.doc[id].text()) {
                    uses.entry(inner).and_modify(|count| *count -= 1);
                    suspects.push(inner);
                }
            }
        }
        let header = scene.doc.order()[0];
        let steps = scene.doc[header].raw_field("load_steps").and_then(|steps| steps.parse::<usize>().ok());
        if let Some(steps) = steps.map(|steps| (steps + added.count()).saturating_sub(unused.len())) {
            self.scene.doc.set_field(header, "load_steps", Some(&steps.to_string()))?;
        }
        // Nothing names these any more, so the index need not follow.
        self.scene.doc.remove(&unused)
    }
}
