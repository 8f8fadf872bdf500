//! What controls show to the player. Engine getters are called directly, so no script runs.

use crate::index::direct;
use godot::classes::*;
use godot::prelude::*;
use stage_model::state::SCALAR_TEXT_CHARS;

/// A readout of one node, which must be in the index when it is called.
pub type Reader = Box<dyn Fn() -> Variant>;

pub struct Readout {
    pub class: &'static str,
    pub property: &'static str,
    /// It takes as long to read as the whole text is, so a long one is not read on every tick.
    pub costly: bool,
    pub reader: fn(Gd<Node>) -> Reader,
}

pub const SECRET: &str = "<secret>";

/// The node is cast once, since that costs more than a read.
macro_rules! readout {
    ($class:ident, $property:literal, |$node:ident| $read:expr) => {
        Readout {
            class: stringify!($class),
            property: $property,
            costly: false,
            reader: |node| {
                let $node = node.cast::<$class>();
                Box::new(move || $read.to_variant())
            },
        }
    };
}

impl Readout {
    pub fn read(&self, node: &Gd<Node>) -> Variant {
        (self.reader)(node.clone())()
    }
}

pub static READOUTS: &[Readout] = &[
    readout!(Label, "text", |label| direct::label_text(&label)),
    readout!(Label3D, "text", |label| direct::label_text_3d(&label)),
    readout!(Button, "text", |button| direct::button_text(&button)),
    readout!(LinkButton, "text", |link| link.get_text()),
    readout!(FoldableContainer, "text", |container| container.get_title()),
    readout!(LineEdit, "text", |field| line(&field)),
    readout!(TextEdit, "text", |editor| first_lines(&editor)),
    Readout { costly: true, ..readout!(RichTextLabel, "text", |label| label.get_parsed_text()) },
    readout!(BaseButton, "button_pressed", |button| toggle(&button)),
    readout!(BaseButton, "disabled", |button| direct::disabled(&button)),
    readout!(Range, "value", |range| direct::range_value(&range)),
    readout!(TabBar, "current_tab", |tabs| tabs.get_current_tab()),
    readout!(TabContainer, "current_tab", |tabs| tabs.get_current_tab()),
];

fn line(field: &LineEdit) -> GString {
    let text = field.get_text();
    if !text.is_empty() && field.is_secret() { SECRET.into() } else { text }
}

fn first_lines(editor: &TextEdit) -> String {
    let mut text = String::new();
    for line in 0..editor.get_line_count() {
        if text.len() > 4 * SCALAR_TEXT_CHARS {
            break;
        }
        text += if line == 0 { "" } else { "\n" };
        text += &crate::engine::scalars::text_head::<String>(&editor.get_line(line), SCALAR_TEXT_CHARS);
    }
    text
}

fn toggle(button: &Gd<BaseButton>) -> Variant {
    // Buttons that open a menu use the toggle for "is open".
    let opens_menu = || ["OptionButton", "MenuButton", "ColorPickerButton"].iter().any(|class| button.is_class(*class));
    if direct::toggles(button) && !opens_menu() { direct::pressed(button).to_variant() } else { Variant::nil() }
}

/// Every text that the node shows, whole, as written and as translated.
pub fn texts(node: &Gd<Node>, readouts: &[&Readout]) -> Vec<String> {
    let own = readouts.iter().filter(|readout| readout.property == "text");
    let mut texts: Vec<GString> = own.map(|readout| readout.read(node).stringify()).collect();
    match_class! { node.clone(),
        editor @ TextEdit => texts = vec![editor.get_text(), editor.get_placeholder()],
        field @ LineEdit => texts.push(field.get_placeholder()),
        list @ ItemList => texts.extend((0..list.get_item_count()).map(|item| list.get_item_text(item))),
        tabs @ TabBar => texts.extend((0..tabs.get_tab_count()).map(|tab| tabs.get_tab_title(tab))),
        tabs @ TabContainer => texts.extend((0..tabs.get_tab_count()).map(|tab| tabs.get_tab_title(tab))),
        menu @ PopupMenu => texts.extend((0..menu.get_item_count()).map(|item| menu.get_item_text(item))),
        dialog @ AcceptDialog => texts.extend([dialog.get_title(), dialog.get_text()]),
        _ => {},
    }
    let translated: Vec<GString> =
        texts.iter().map(|text| node.atr(text)).filter(|text| !texts.contains(text)).collect();
    texts.iter().chain(&translated).map(GString::to_string).collect()
}
