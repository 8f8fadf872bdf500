//! The `ui` section.

use super::sheet::FactSheet;
use godot::classes::*;
use godot::prelude::*;

pub fn ui(sheet: &mut FactSheet) {
    let Ok(control) = sheet.node().clone().try_cast::<Control>() else { return };
    sheet.put_value("rect", &control.get_global_rect().to_variant());
    for readout in &sheet.index.facts(sheet.id).readouts {
        let value = readout.read(&sheet.node().clone());
        if !value.is_nil() {
            sheet.put_value(readout.property, &value);
        }
    }
    sheet.put("has_focus", control.has_focus());
    // As they take effect: an ancestor can turn both off.
    let word = |name: &str| name.rsplit('_').next().unwrap_or(name).to_lowercase();
    sheet.put("focus_mode", word(control.get_focus_mode_with_override().as_str()));
    sheet.put("mouse_filter", word(control.get_mouse_filter_with_override().as_str()));
    let (items, selected): (Vec<GString>, Vec<i32>) = match_class! { control,
        list @ ItemList => {
            ((0..list.get_item_count()).map(|item| list.get_item_text(item)).collect(), list.clone().get_selected_items().to_vec())
        },
        menu @ OptionButton => {
            ((0..menu.get_item_count()).map(|item| menu.get_item_text(item)).collect(), vec![menu.get_selected()])
        },
        tabs @ TabBar => ((0..tabs.get_tab_count()).map(|tab| tabs.get_tab_title(tab)).collect(), Vec::new()),
        tabs @ TabContainer => ((0..tabs.get_tab_count()).map(|tab| tabs.get_tab_title(tab)).collect(), Vec::new()),
        _ @ Range => return sheet.put_all(sheet.pick(sheet.id, &["min_value", "max_value"])),
        _ => return,
    };
    sheet.put("items", sheet.few(items, |text| sheet.show(text)));
    if !selected.is_empty() {
        sheet.put("selected", sheet.few(selected, Into::into));
    }
}
