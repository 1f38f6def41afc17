//! Turns blueprints into formatted source, through the project's templates.

use anyhow::{Context, Result, ensure};
use kit_project::Project;

use super::blueprint::Blueprint;
use super::names;
use crate::rustfmt;
use crate::templates::Templates;

/// The templates whose text the others can use, each as a variable of the same name.
const PARTS: [&str; 4] = ["parameters", "enums", "structs", "arguments"];

/// The source of each blueprint. `state` is the type of the crate's state.
pub fn render(project: &Project, domain: &str, state: Option<&str>, blueprints: &[&Blueprint]) -> Result<Vec<String>> {
    let mut templates = Templates::new(project);
    let sources = blueprints.iter().map(|blueprint| unformatted(&mut templates, domain, state, blueprint));
    let sources = sources.collect::<Result<Vec<String>>>()?;
    if let Some(formatted) = rustfmt::format_many(project, &sources) {
        return Ok(formatted);
    }
    let format = |(source, blueprint): (String, &&Blueprint)| {
        rustfmt::format(project, source)
            .with_context(|| format!("the output of templates/{}.hbs cannot be used", blueprint.template))
    };
    sources.into_iter().zip(blueprints).map(format).collect()
}

fn unformatted(templates: &mut Templates, domain: &str, state: Option<&str>, blueprint: &Blueprint) -> Result<String> {
    let (name, template) = (&blueprint.name, &blueprint.template);
    let function = if names::is_keyword(name) { format!("{name}_{}", blueprint.kind) } else { name.clone() };
    let mut data = blueprint.data(domain);
    // The attribute holds the hints, and what the function cannot say by itself.
    let options = [
        data["hint"].as_str().map(String::from),
        blueprint.page.as_ref().map(|file| format!("page = {file:?}")),
        (function != *name).then(|| format!("name = {name:?}")),
        (!blueprint.description.is_doc).then(|| format!("description = {:?}", blueprint.description.text)),
    ];
    data["options"] = options.into_iter().flatten().collect::<Vec<_>>().join(", ").into();
    data["function"] = function.into();
    if let Some(state) = state {
        data["state"] = state.into();
    }
    for part in PARTS {
        if templates.uses(template, part)? {
            data[part] = templates.render(&format!("{part}.rs"), &data)?.into();
        }
    }
    ensure!(
        blueprint.page.is_none() || templates.uses(template, "options")?,
        "templates/{template}.hbs does not use {{{{options}}}}, so it cannot link a page. Bring it up to date with the kit's template."
    );
    if let Some(variable) = blueprint.essential {
        ensure!(
            templates.uses(template, variable)?,
            "templates/{template}.hbs does not use {{{{{variable}}}}}, so it can only write a plain GET. \
             Bring it up to date with the kit's template; docs/generator.md lists the variables."
        );
    }
    templates.render(template, &data)
}
