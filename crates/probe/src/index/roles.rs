//! Which nodes are things in the game, and which are only their parts.

use super::Index;
use stage_model::frame::Change;
use stage_model::node::{Family, Node, NodeId, ROOT, Role, Space};

impl Index {
    /// Stores the node with the role that its kind, groups and parent give it.
    pub(super) fn settle_role(&mut self, id: NodeId, mut node: Node) {
        let facts = self.kinds.facts[node.kind as usize].clone();
        let kind = &facts.kind;
        let (mut owner, mut heads_scene) = (None, false);
        if id != ROOT {
            let (parent, parent_facts) = (self.frame.node(node.parent), self.facts(node.parent));
            owner = self.slot(node.parent).holder;
            heads_scene = parent_facts.is_viewport;
            let viewport =
                || self.frame.lineage(node.parent).find(|&above| self.facts(above).is_viewport).unwrap_or(ROOT);
            node.surface = match kind.space {
                _ if parent_facts.is_viewport => node.parent,
                Space::World3D if parent_facts.kind.space != Space::World3D => viewport(),
                Space::World3D => parent.surface,
                _ if parent_facts.is_canvas_layer => node.parent,
                _ if parent_facts.kind.space.dimensions() == 2 => parent.surface,
                Space::Nowhere => ROOT,
                _ => self.frame.lineage(node.parent).find(|&above| self.facts(above).is_surface()).unwrap_or(ROOT),
            };
        }
        let owner = owner.filter(|&owner| {
            kind.space == Space::Nowhere || self.frame.kind(owner).space.dimensions() == kind.space.dimensions()
        });
        node.role = match kind.family {
            _ if kind.space == Space::Nowhere && kind.variables.is_empty() => Role::Plain,
            _ if kind.space == Space::Nowhere => Role::Logic,
            _ if kind.script.is_some() || !node.groups.is_empty() => Role::Tracked,
            Family::Visual if owner.is_none() => Role::Tracked,
            Family::Visual | Family::Shape | Family::Other => Role::Plain,
            _ => Role::Tracked,
        };
        // A script on a scene's top node does not make the whole level its parts.
        let holder = match node.role {
            Role::Tracked if heads_scene && kind.family == Family::Other => None,
            Role::Tracked => Some(id),
            _ if facts.is_surface() => None,
            _ => owner,
        };
        let (role, changed) = (node.role, self.frame.nodes.get(id) != Some(&node));
        if changed {
            self.change(Change::Node(id, node));
        }
        self.slot_mut(id).holder = holder;
        if role != Role::Plain || self.slot(id).pinned {
            self.follow(id);
        } else if self.unfollow(id) {
            self.change(Change::Unfollowed(id));
        }
        // A scripted sprite is listed for itself, and still shows where its body is.
        self.join_owner(id, owner.filter(|_| facts.gives_size));
    }

    /// After a node's script or groups changed, which may change what lies below it too.
    pub(super) fn resettle(&mut self, id: NodeId, node: Node) {
        let (holder, same_kind) = (self.slot(id).holder, self.frame.node(id).kind == node.kind);
        if !same_kind && self.unfollow(id) {
            self.change(Change::Unfollowed(id));
        }
        self.settle_role(id, node);
        if same_kind && holder == self.slot(id).holder {
            return;
        }
        let mut above = vec![id];
        while let Some(parent) = above.pop() {
            for child in self.node(parent).get_children().iter_shared() {
                if let Some(child) = self.id_of(child.instance_id()) {
                    self.leave_owner(child);
                    self.settle_role(child, self.frame.node(child).clone());
                    above.push(child);
                }
            }
        }
    }
}
