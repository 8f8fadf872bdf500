//! Getting into a game, and out of it.

use crate::display::mouse;
use crate::engine::logger::{self, StageLogger};
use crate::engine::unsupported::methods::{Hook, intercept};
use crate::engine::unsupported::signals::overhear;
use crate::engine::unsupported::{self, require};
use crate::engine::window::is_headless;
use crate::runtime::closing;
use crate::runtime::mailbox::{self, Inbox};
use crate::runtime::{self, Game};
use crate::server;
use godot::classes::{ClassDb, Engine, Os, ProjectSettings, SceneTree, Script, Time, Window};
use godot::prelude::*;
use stage_home::Home;
use stage_home::game_dir::{
    BOOT_SCRIPT, DATA_VARIABLE, EXTENSION_VARIABLE, GAME_DIR_VARIABLE, GameDir, Launch, RUN_VARIABLE, UserData,
};
use stage_home::transcript::Start;
use stage_model::{Doing, Result};
use stage_probe_core::project_scan;
use stage_probe_core::shared::{self, Shared};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

thread_local! {
    static INBOX: RefCell<Option<Inbox>> = const { RefCell::new(None) };
    static LOGGER: RefCell<Option<Gd<StageLogger>>> = const { RefCell::new(None) };
}

/// Runs before any script of the game, so that nothing is logged, saved or drawn at random without us.
pub fn before_scenes_load() {
    if !Engine::singleton().is_editor_hint()
        && let Err(failure) = start()
    {
        eprintln!("Stage cannot observe this game. {failure}");
    }
}

fn start() -> Result<()> {
    let project =
        PathBuf::from(ProjectSettings::singleton().globalize_path("res://").to_string().trim_end_matches('/'));
    let dir = match env::var_os(GAME_DIR_VARIABLE) {
        Some(path) => GameDir::at(path.into()),
        None => Home::locate()?.new_game(&project)?,
    };
    let (launch, run) = (dir.read::<Launch>(), env::var(RUN_VARIABLE).ok());
    if run.is_some_and(|run| launch.as_ref().is_none_or(|launch| launch.restarts.to_string() != run)) {
        // Its supervisor died while the engine loaded, and the game has since been restarted or cleared away.
        std::process::abort();
    }
    // A game that this one starts must not take its place.
    [GAME_DIR_VARIABLE, RUN_VARIABLE].into_iter().for_each(|name| Os::singleton().unset_environment(name));
    keep_library_loaded()?;
    forget_play_button_hook();
    closing::listen_for_quit();
    mouse::start(is_headless() || launch.as_ref().is_some_and(|launch| launch.frozen));
    match &launch {
        Some(launch) => prepare_launched(launch, &dir)?,
        None => std::mem::forget(dir.hold_alive()?),
    }
    crate::engine::editor::note_debugger();
    let project = launch.as_ref().map_or(project, |launch| launch.project.clone());
    INBOX.set(Some(mailbox::open()));
    let user_folder = PathBuf::from(Os::singleton().get_user_data_dir().to_string());
    let shared = shared::install(Shared::new(dir, launch, project, &user_folder));
    let logger = StageLogger::new_gd();
    Os::singleton().add_logger(&logger);
    LOGGER.set(Some(logger));
    logger::flush_before_kill();
    let global_groups = global_groups();
    thread::spawn(|| {
        let scan = project_scan::scan(&shared.project, global_groups);
        shared.learn(|vocabulary| {
            vocabulary.scripts.clone_from(&scan.scripts);
            vocabulary.groups.extend(scan.groups.iter().cloned());
        });
        shared.scan.set(scan).ok();
    });
    thread::spawn(|| end_with_supervisor(shared));
    stage_probe_core::clips::start(shared)?;
    server::start(shared)
}

fn global_groups() -> BTreeSet<String> {
    let (settings, key) = (ProjectSettings::singleton().get_property_list(), "name".to_variant());
    let names = settings.iter_shared().map(|setting| setting.get_or_nil(&key).to_string());
    names.filter_map(|name| Some(name.strip_prefix("global_group/")?.into())).collect()
}

/// The engine unloads extensions while our threads may still be running in this one.
#[allow(unsafe_code, reason = "the library is this one, so its initialisers have already run")]
fn keep_library_loaded() -> Result<()> {
    let extension = PathBuf::from(env::var_os(EXTENSION_VARIABLE).unwrap_or_default());
    let library = extension.with_file_name(libloading::library_filename("stage_probe"));
    std::mem::forget(unsafe { libloading::Library::new(library) }.doing("keep the probe loaded")?);
    Ok(())
}

fn prepare_launched(launch: &Launch, dir: &GameDir) -> Result<()> {
    let hides = intercept("OS", "get_cmdline_args", 2981934095, Hook::Amend(hide_boot_arguments));
    require(hides, "the game sees Stage's own arguments on its command line");
    if launch.user_data != UserData::Real {
        // Set at launch too, but a sandbox such as Flatpak puts its own value back.
        Os::singleton().set_environment(DATA_VARIABLE, dir.private_data().to_string_lossy().as_ref());
        fs::create_dir_all(Path::new(&Os::singleton().get_user_data_dir().to_string())).doing("create user://")?;
    }
    godot::global::seed(launch.seed.into());
    if launch.own_clock {
        // Threads would make runs differ.
        for setting in ["navigation/world/map_use_async_iterations", "navigation/world/region_use_async_iterations"] {
            turn_off_unsaved(setting);
        }
    }
    Ok(())
}

/// A setting that has its initial value is not saved.
fn turn_off_unsaved(setting: &str) {
    let mut settings = ProjectSettings::singleton();
    if settings.get_setting(setting).booleanize() {
        settings.set_setting(setting, &false.to_variant());
        settings.set_initial_value(setting, &false.to_variant());
    }
}

/// They are `--script`, the boot script, and the scene that must be named with it.
fn hide_boot_arguments(arguments: &mut PackedStringArray) {
    let all = arguments.to_vec();
    if let Some(start) = all.windows(3).position(|it| it[0] == "--script" && it[1].ends_with(BOOT_SCRIPT)) {
        *arguments = all[..start].iter().chain(&all[start + 3..]).cloned().collect();
    }
}

/// The game would list what `stage init` added among its own settings, and save it with them.
fn forget_play_button_hook() {
    let mut settings = ProjectSettings::singleton();
    let hook = "application/config/project_settings_override.editor_runtime";
    for name in [hook, "autoload_prepend/StageLoader", "autoload/StageLoader"] {
        if settings.get_setting(name).to_string().contains("res://.stage/") {
            settings.set_setting(name, &Variant::nil());
        }
    }
}

/// Nobody could see or stop a launched game that has lost its supervisor.
fn end_with_supervisor(shared: &Shared) {
    let Some(launch) = &shared.launch else { return };
    shared.dir.wait_for_end();
    if launch.user_data != UserData::Real {
        logger::flush();
        std::process::abort();
    }
    let quit_after = launch.patience_when_abandoned();
    mailbox::post_when_there_is_room(move |game| game.ask_to_close(quit_after));
}

/// The scenes exist, but none has entered the tree.
pub fn before_tree_starts() {
    let (Some(shared), Some(inbox)) = (shared::get(), INBOX.take()) else { return };
    let Some(mut tree) =
        Engine::singleton().get_main_loop().and_then(|main_loop| main_loop.try_cast::<SceneTree>().ok())
    else {
        return eprintln!("Stage cannot observe this game: its main loop is not a SceneTree.");
    };
    if let Some(launch) = &shared.launch {
        godot::global::seed(launch.seed.into());
        // The boot script has done its work, unless it also stands for a main loop of the project's.
        if tree.get_script().is_some_and(|boot| boot.get_base_script().is_none()) {
            tree.set_script(Gd::<Script>::null_arg());
        }
    }
    let engine_classes = ClassDb::singleton().get_class_list().to_vec();
    let script_classes = ProjectSettings::singleton().get_global_class_list();
    let script_classes = script_classes.iter_shared().map(|class| class.get_or_nil("class").to_string());
    shared.learn(|vocabulary| {
        vocabulary.classes.extend(engine_classes.iter().map(GString::to_string).chain(script_classes))
    });
    if is_headless() {
        overhear(&crate::engine::window::root_of(&tree), "tree_entered", |root| {
            give_its_size(Gd::from_instance_id(root.emitter))
        });
    }
    unsupported::notifier_flag::start();
    note_start(&mut shared.transcript.lock().start, &crate::engine::window::root_of(&tree));
    runtime::install(Game::new(shared, tree, inbox));
}

fn note_start(start: &mut Start, root: &Gd<Window>) {
    start.unix_seconds = Time::singleton().get_unix_time_from_system();
    start.godot = Engine::singleton().get_version_info().get_or_nil("string").to_string();
    start.window = (!is_headless()).then(|| root.get_size().to_array());
    start.physics_rate = crate::clock::physics_rate();
}

/// A headless window is 64 pixels square, which changes layout and what cameras see.
fn give_its_size(mut root: Gd<Window>) {
    let side = |name: &str| {
        let setting =
            |key: String| ProjectSettings::singleton().get_setting_with_override(&key).try_to::<i32>().unwrap_or(0);
        let window = setting(format!("display/window/size/window_{name}_override"));
        if window > 0 { window } else { setting(format!("display/window/size/viewport_{name}")) }
    };
    root.set_size(Vector2i::new(side("width"), side("height")));
}

pub fn shut_down() {
    let Some(logger) = LOGGER.take() else { return };
    logger::flush_from_now_on();
    shared::get().into_iter().for_each(closing::note_last_frame);
    runtime::uninstall();
    INBOX.take();
    unsupported::end();
    Os::singleton().remove_logger(&logger);
}
