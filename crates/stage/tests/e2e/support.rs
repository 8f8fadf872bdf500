//! Real Godot, the real program and a real MCP client, in a folder of their own. The benchmark uses this too.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

use rmcp::model::{CallToolRequestParams, CallToolResult, ClientConfig};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext, RunningService};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{env, fs};
use tokio::runtime::Runtime;

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

pub fn godot() -> PathBuf {
    which::which(env::var_os("GODOT").unwrap_or("godot".into())).expect("Godot: set GODOT, or run `cargo xtask test`")
}

pub fn repository() -> PathBuf {
    dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap()
}

pub fn tokens(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}

/// How many times their usual number of cases the random tests run.
pub fn fuzz_times() -> usize {
    env::var("STAGE_FUZZ_TIMES").map_or(1, |times| times.parse().unwrap())
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected all of {parts:?} in: {text}");
}

#[track_caller]
pub fn assert_near(found: &Value, expected: &Value, tolerance: f64) {
    let numbers = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let near = |(a, b): (&Value, &Value)| a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= tolerance);
    let (found, expected) = (numbers(found), numbers(expected));
    assert!(
        found.len() == expected.len() && found.iter().zip(&expected).all(near),
        "{found:?} is not near {expected:?}"
    );
}

/// One field of each object in a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|row| row[field].as_str().unwrap_or_default())
        .collect()
}

pub fn keys(object: &Value) -> Vec<&str> {
    object.as_object().map_or(Vec::new(), |fields| fields.keys().map(String::as_str).collect())
}

/// A user of their own: Stage's home, the system's data folder, and projects. Its games end when it is dropped.
#[derive(Clone)]
pub struct Sandbox {
    dir: Arc<tempfile::TempDir>,
    variables: Vec<(String, String)>,
    display: Option<Arc<Process>>,
    working_dir: PathBuf,
    roots: Vec<String>,
}

/// Ends when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self {
            dir: Arc::new(tempfile::Builder::new().prefix("stage-").tempdir().unwrap()),
            variables: Vec::new(),
            display: None,
            working_dir: "cwd".into(),
            roots: Vec::new(),
        }
    }

    pub fn with_variable(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// The same user, whose programs start in this folder.
    pub fn standing_in(&self, folder: &Path) -> Self {
        Self { working_dir: folder.into(), ..self.clone() }
    }

    /// Its MCP clients have these folders open.
    pub fn with_roots(self, roots: Vec<String>) -> Self {
        Self { roots, ..self }
    }

    /// With an X server of its own, so that games get a real window.
    pub fn with_display(mut self) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "3840x2160x24"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut xvfb = xvfb.spawn().expect("Xvfb: install it, or run `cargo xtask test`");
        let number = BufReader::new(xvfb.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        self.display = Some(Arc::new(Process(xvfb)));
        self.with_variable("DISPLAY", format!(":{number}"))
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        dunce::canonicalize(self.dir.path()).unwrap().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A copy of one of the repository's games, such as `examples/arena`.
    pub fn copy_of(&self, game: &str) -> PathBuf {
        let source = repository().join(game);
        let name = source.file_name().unwrap().to_str().unwrap();
        for file in
            walkdir::WalkDir::new(&source).into_iter().filter_entry(|entry| entry.file_name() != ".godot").flatten()
        {
            if file.file_type().is_file() {
                self.write(
                    &format!("{name}/{}", file.path().strip_prefix(&source).unwrap().display()),
                    fs::read(file.path()).unwrap(),
                );
            }
        }
        self.path(name)
    }

    /// A project whose scene is one node, `Main`, with this script. `settings` is appended to `project.godot`.
    pub fn project(&self, name: &str, script: &str, settings: &str) -> PathBuf {
        let class =
            script.lines().find_map(|line| line.strip_prefix("extends ")).expect("the script names its class").trim();
        self.write(&format!("{name}/main.gd"), script);
        self.write(
            &format!("{name}/main.tscn"),
            format!(
                "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://main.gd\" id=\"1\"]\n\n\
                 [node name=\"Main\" type=\"{class}\"]\nscript = ExtResource(\"1\")\n"
            ),
        );
        self.write(
            &format!("{name}/project.godot"),
            format!(
                "config_version=5\n\n[application]\n\nconfig/name=\"{name}\"\nrun/main_scene=\"res://main.tscn\"\n\n\
                 [rendering]\n\nrenderer/rendering_method=\"gl_compatibility\"\n\n{settings}\n"
            ),
        );
        self.path(name)
    }

    /// Any program, as this user, in the sandbox's own folder.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        fs::create_dir_all(self.path("cwd")).unwrap();
        command
            .current_dir(self.path("").join(&self.working_dir))
            .env("STAGE_HOME", self.path("home"))
            .env("GODOT", godot());
        for (name, folder) in [("XDG_DATA_HOME", "data"), ("XDG_CONFIG_HOME", "config"), ("APPDATA", "data")] {
            command.env(name, self.path(folder));
        }
        command
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("STAGE_CALLER")
            .envs(self.variables.iter().cloned());
        command
    }

    pub fn stage(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_stage"))
    }

    /// Runs a command, and gives its exit status and what it printed: JSON if it is, else a string.
    pub fn run(&self, args: &[&str]) -> (i32, Value) {
        let output = self.stage().args(args).stdin(Stdio::null()).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        (output.status.code().unwrap(), serde_json::from_str(&text).unwrap_or(text.into()))
    }

    /// A tool through the command line; it must succeed.
    #[track_caller]
    pub fn command(&self, tool: &str, arguments: Value) -> Value {
        let (status, reply) = self.run(&[tool, &arguments.to_string()]);
        assert_eq!(status, 0, "{tool} {arguments}: {reply}");
        reply
    }

    pub fn agent(&self) -> Agent {
        self.agent_with(&[], ClientLifecycleMode::Initialize)
    }

    pub fn agent_with(&self, flags: &[&str], lifecycle: ClientLifecycleMode) -> Agent {
        let mut command = self.stage();
        command.arg("serve").args(flags);
        self.connect(command, lifecycle)
    }

    /// Starts a server, and meets it.
    pub fn connect(&self, mut command: Command, lifecycle: ClientLifecycleMode) -> Agent {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let client = Client { roots: self.roots.clone().into() };
        RUNTIME.block_on(async {
            let mut server = tokio::process::Command::from(command).spawn().unwrap();
            let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
            Agent {
                client: Some(client.serve_with_lifecycle(pipes, lifecycle).await.unwrap()),
                server,
                sandbox: self.clone(),
            }
        })
    }

    /// An agent that has launched this project, frozen.
    #[track_caller]
    pub fn playing(&self, project: &Path) -> Agent {
        let agent = self.agent();
        agent.call("game", json!({ "action": "launch", "project": project, "frozen": true, "seed": 1 }));
        agent
    }
}

/// An agent that has launched, frozen, a [`Sandbox::project`] with this script.
#[track_caller]
pub fn playing(script: &str) -> Agent {
    let sandbox = Sandbox::new();
    sandbox.playing(&sandbox.project("game", script, ""))
}

/// An agent that has launched the example game, frozen.
#[track_caller]
pub fn arena() -> Agent {
    let sandbox = Sandbox::new();
    sandbox.playing(&sandbox.copy_of("examples/arena"))
}

/// The text block, as an error if the result is one.
pub fn text_of(result: CallToolResult) -> Result<String, String> {
    let text = result.content[0].as_text().unwrap().text.clone();
    if result.is_error == Some(true) { Err(text) } else { Ok(text) }
}

pub struct Client {
    pub roots: Mutex<Vec<String>>,
}

#[expect(deprecated, reason = "editors still name their folders by roots")]
impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut client = ClientConfig::default();
        client.capabilities.roots = (!self.roots.lock().unwrap().is_empty()).then(Default::default);
        client
    }

    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<rmcp::model::ListRootsResult, ErrorData> {
        Ok(rmcp::model::ListRootsResult::new(self.roots.lock().unwrap().iter().map(rmcp::model::Root::new).collect()))
    }
}

/// An MCP client, and its server.
pub struct Agent {
    client: Option<RunningService<RoleClient, Client>>,
    pub server: tokio::process::Child,
    pub sandbox: Sandbox,
}

impl Agent {
    pub fn client(&self) -> &RunningService<RoleClient, Client> {
        self.client.as_ref().unwrap()
    }

    pub fn result(&self, tool: &str, arguments: Value) -> CallToolResult {
        let request =
            CallToolRequestParams::new(tool.to_string()).with_arguments(arguments.as_object().unwrap().clone());
        RUNTIME.block_on(self.client().call_tool(request)).unwrap()
    }

    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<String, String> {
        text_of(self.result(tool, arguments))
    }

    #[track_caller]
    pub fn text(&self, tool: &str, arguments: Value) -> String {
        match self.attempt(tool, arguments.clone()) {
            Ok(text) => text,
            Err(error) => panic!("{tool} {arguments}: {error}"),
        }
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(tool, arguments)).unwrap()
    }

    #[track_caller]
    pub fn error(&self, tool: &str, arguments: Value) -> String {
        match self.attempt(tool, arguments.clone()) {
            Ok(text) => panic!("{tool} {arguments} should fail, and gave {text}"),
            Err(error) => error,
        }
    }

    /// The engine's own answer: GDScript, with the current scene as `self`.
    #[track_caller]
    pub fn eval(&self, code: &str) -> Value {
        self.call("spatial_action", json!({ "action": "eval", "code": code, "token_budget": 20000 }))["value"].take()
    }

    #[track_caller]
    pub fn step(&self, frames: u64) -> Value {
        self.call("play", json!({ "frames": frames }))
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        RUNTIME.block_on(async {
            self.client.take().unwrap().cancel().await.ok();
            self.server.wait().await.ok();
        });
    }
}
