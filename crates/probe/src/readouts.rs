//! What controls show to the player. Engine getters are called directly, so no script runs.

use godot::classes::*;
use godot::prelude::*;
use stage_model::state::SCALAR_TEXT_CHARS;

pub struct Readout {
    pub class: &'static str,
    pub property: &'static str,
    /// Too slow to read on every tick.
    pub costly: bool,
    pub read: fn(Gd<Node>) -> Variant,
}

pub const SECRET: &str = "<secret>";

const fn readout(class: &'static str, property: &'static str, read: fn(Gd<Node>) -> Variant) -> Readout {
    Readout { class, property, costly: false, read }
}

pub static READOUTS: &[Readout] = &[
    readout("Label", "text", |node| node.cast::<Label>().get_text().to_variant()),
    readout("Label3D", "text", |node| node.cast::<Label3D>().get_text().to_variant()),
    readout("Button", "text", |node| node.cast::<Button>().get_text().to_variant()),
    readout("LinkButton", "text", |node| node.cast::<LinkButton>().get_text().to_variant()),
    readout("FoldableContainer", "text", |node| node.cast::<FoldableContainer>().get_title().to_variant()),
    readout("LineEdit", "text", |node| {
        let field = node.cast::<LineEdit>();
        if field.is_secret() && !field.get_text().is_empty() {
            SECRET.to_variant()
        } else {
            field.get_text().to_variant()
        }
    }),
    readout("TextEdit", "text", |node| {
        let (editor, mut text) = (node.cast::<TextEdit>(), String::new());
        for line in 0..editor.get_line_count() {
            if text.len() > 4 * SCALAR_TEXT_CHARS {
                break;
            }
            text += if line == 0 { "" } else { "\n" };
            text += &crate::values::text_head::<String>(&editor.get_line(line), SCALAR_TEXT_CHARS);
        }
        text.to_variant()
    }),
    Readout {
        costly: true,
        ..readout("RichTextLabel", "text", |node| node.cast::<RichTextLabel>().get_parsed_text().to_variant())
    },
    readout("BaseButton", "button_pressed", |node| {
        let button = node.cast::<BaseButton>();
        // Buttons that open a menu use the toggle for "is open".
        let toggles = button.is_toggle_mode()
            && !["OptionButton", "MenuButton", "ColorPickerButton"].iter().any(|class| button.is_class(*class));
        if toggles { button.is_pressed().to_variant() } else { Variant::nil() }
    }),
    readout("BaseButton", "disabled", |node| node.cast::<BaseButton>().is_disabled().to_variant()),
    readout("Range", "value", |node| node.cast::<Range>().get_value().to_variant()),
    readout("TabBar", "current_tab", |node| node.cast::<TabBar>().get_current_tab().to_variant()),
    readout("TabContainer", "current_tab", |node| node.cast::<TabContainer>().get_current_tab().to_variant()),
];

/// Every text that the node shows, whole, as written and as translated.
pub fn texts(node: &Gd<Node>, readouts: &[&Readout]) -> Vec<String> {
    let own = readouts.iter().filter(|readout| readout.property == "text");
    let mut texts: Vec<GString> = own.map(|readout| (readout.read)(node.clone()).stringify()).collect();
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
