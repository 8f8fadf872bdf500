//! `stage test`.

mod junit;

use super::output::print;
use crate::project::Project;
use crate::project::workspace::Workspace;
use crate::scenario::Scenario;
use crate::scenario::replay::{self, Purpose};
use stage_home::Home;
use stage_home::clips::{Clips, Shelf};
use stage_home::replace::{Existing, write_output};
use stage_model::recording::Clip;
use stage_model::{Doing, Failure, Result, refuse};
use std::cell::Cell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};
use walkdir::WalkDir;

const STILL_RUNNING: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Test {
    /// Scenario files, or folders of them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// How many games run at once [default: one for each core]
    #[arg(long, short)]
    jobs: Option<NonZeroUsize>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Put the clips of failures here [default: among the automatic clips]
    #[arg(long, value_name = "FOLDER")]
    clips: Option<PathBuf>,
}

struct Case<'a> {
    file: &'a Path,
    seconds: f64,
    /// The frames run, or what went wrong.
    result: Result<u64>,
}

impl Test {
    pub fn run(self) -> Result<ExitCode> {
        let files = self.scenario_files()?;
        let jobs = self.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let (next, (sender, finished)) = (AtomicUsize::new(0), mpsc::channel());
        let mut cases: Vec<Case> = thread::scope(|scope| {
            for sender in vec![sender; jobs.min(files.len())] {
                let queue = std::iter::from_fn(|| {
                    Some(next.fetch_add(1, Ordering::Relaxed)).filter(|place| *place < files.len())
                });
                let (test, files) = (&self, &files);
                scope.spawn(move || queue.for_each(|place| drop(sender.send(test.case(place, &files[place])))));
            }
            let report = |(done, case): &(usize, Case)| {
                let (count, file) = (format!("[{}/{}]", done + 1, files.len()), case.file.display());
                print(&match &case.result {
                    Ok(frames) => format!("{count} ok      {file} ({frames} frames, {:.1} s)", case.seconds),
                    Err(failure) => {
                        format!("{count} FAILED  {file}\n    {}", printable(&failure.message).replace('\n', "\n    "))
                    }
                });
            };
            finished.into_iter().enumerate().inspect(report).map(|(_, case)| case).collect()
        });
        cases.sort_by_key(|case| case.file);
        if let Some(path) = &self.junit {
            write_output(path, &junit::report(&cases).doing("write the report")?, Existing::Replace)?;
        }
        let failed = cases.iter().filter(|case| case.result.is_err()).count();
        print(&format!("{} passed, {failed} failed", cases.len() - failed));
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn scenario_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for given in &self.files {
            let before = files.len();
            for entry in WalkDir::new(given).follow_links(true).sort_by_file_name() {
                // To pass over what cannot be read would let a run succeed without some of its tests.
                let entry = match entry {
                    Err(error) if error.depth() == 0 || error.loop_ancestor().is_some() => continue,
                    entry => entry.doing("list the scenarios")?,
                };
                let is_named = entry.depth() == 0 || entry.path().extension().is_some_and(|ending| ending == "toml");
                files.extend((entry.file_type().is_file() && is_named).then(|| entry.into_path()));
            }
            if files.len() == before {
                refuse!("There is no scenario (a .toml file) at {}.", given.display());
            }
        }
        Ok(files)
    }

    fn case<'a>(&self, place: usize, file: &'a Path) -> Case<'a> {
        let (started, told) = (Instant::now(), Cell::new(Instant::now()));
        let progress = |done, total| {
            if told.get().elapsed() > STILL_RUNNING {
                told.set(Instant::now());
                print(&format!("        running {}: tick {done} of its step's {total}", file.display()));
            }
            true
        };
        let result = Scenario::read(file).and_then(|scenario| {
            let outcome = replay::run(&scenario, &project_of(file, &scenario)?, Purpose::Test, &progress)?;
            outcome.result.map(|()| outcome.frames).map_err(|failure| {
                match outcome.clip.map(|clip| self.keep(&clip, place, file)) {
                    Some(kept) => Failure::new(format!(
                        "{failure}\nclip: {}",
                        kept.map_or_else(|trouble| trouble.message, |path| path.display().to_string())
                    )),
                    None => failure,
                }
            })
        });
        Case { file, seconds: started.elapsed().as_secs_f64(), result }
    }

    fn keep(&self, clip: &Clip, place: usize, file: &Path) -> Result<PathBuf> {
        let stem: String = file
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(|c: char| !c.is_alphanumeric(), "-")
            .chars()
            .take(20)
            .collect();
        match &self.clips {
            Some(folder) => {
                let path = folder.join(format!("{}-{stem}.stageclip", place + 1));
                write_output(&path, &clip.encode(), Existing::Replace).map(|()| path)
            }
            None => Ok(Clips(&Home::locate()?).save(clip, Shelf::Automatic, &format!("failed-{stem}"), false)?.path),
        }
    }
}

fn project_of(file: &Path, scenario: &Scenario) -> Result<PathBuf> {
    let folder = dunce::canonicalize(file).doing("find the file")?.with_file_name("");
    let project = scenario
        .header
        .project
        .as_ref()
        .map(|project| folder.join(project))
        .or_else(|| Project::around(&folder))
        .or_else(|| Workspace::of_working_dir().only_project());
    project.ok_or_else(|| Failure::new("It lies in no Godot project. Add `project = \"folder\"` to it."))
}

/// A game's own text must not steer a terminal, and XML cannot hold control characters.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
