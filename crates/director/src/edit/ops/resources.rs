//! A resource that is built in, or is a `.tres` file.

use anyhow::{Context, Result, bail, ensure};
use stage_model::show::Fields;
use stage_value::quote;

use super::SceneOp;
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::op::{op, required};
use crate::files::{extension, uid};
use crate::schema::Schema;
use crate::text::SectionId;

op! {
    name: "resource_set",
    usage: "id|type(new .tres) properties",
    struct ResourceSet {
        node: Option<String>,
        property: Option<String>,
        id: Option<String>,
        r#type: Option<String>,
        properties: Option<Fields>,
    }
}

impl SceneOp for ResourceSet {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let mut properties = self.properties.unwrap_or_default();
        let class = self.r#type;
        let id = match (self.id, self.node.as_ref().or(self.property.as_ref())) {
            (Some(id), _) => editor.built_in(&id)?,
            (None, Some(_)) => {
                let owner = match editor.scene.main_resource() {
                    Some(main) => Target::Resource(main),
                    None => Target::Node(editor.find(&required("node", self.node)?)?),
                };
                let key = required("property", self.property)?;
                let keyed = match class {
                    Some(class) => {
                        properties.insert("type".into(), class.into());
                        Fields::from_iter([(key, properties.into())])
                    }
                    None => properties.into_iter().map(|(part, value)| (format!("{key}:{part}"), value)).collect(),
                };
                return editor.set_properties(&owner, &keyed);
            }
            (None, None) if extension(&editor.scene.path) != "tres" => {
                bail!("give `node` and `property`, or the resource's `id`")
            }
            (None, None) => match editor.scene.main_resource() {
                Some(main) => main,
                None => editor.create_resource_file(required("type", class.as_deref())?)?,
            },
        };
        if let Some(class) = class {
            editor.schema(&Target::Resource(id))?.require(&class).context("a resource's type cannot be changed")?;
        }
        editor.set_properties(&Target::Resource(id), &properties)
    }

    fn may_create_file(&self) -> bool {
        self.r#type.is_some()
    }
}

impl SceneEditor<'_> {
    fn create_resource_file(&mut self, class: &str) -> Result<SectionId> {
        ensure!(self.scene.doc.order().is_empty(), "{} has no [resource] section", self.scene.path);
        let schema = Schema::creatable(self.project, class, "Resource")?;
        let named = schema
            .script
            .as_ref()
            .filter(|_| !class.ends_with(".gd"))
            .map(|_| format!(" script_class={}", quote(class)));
        let (native, named, uid) = (schema.class(), named.unwrap_or_default(), uid::random());
        self.scene.insert(0, &format!("[gd_resource type=\"{native}\"{named} format=3 uid=\"{uid}\"]"))?;
        let id = self.scene.insert(1, "[resource]")?;
        self.attach_class_script(&Target::Resource(id), &schema)?;
        Ok(id)
    }
}
