//! Fixtures that need nothing beyond the kit.

use std::time::Duration;

use kit::Mount;
use kit::content::{audio, image};
use kit::prelude::*;
use rmcp::model::{PromptMessage, ResourceContents, Role};

use crate::State;

/// The suite looks at the types only, so a file's signature will do.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
struct Two {
    arg1: String,
    arg2: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Embed {
    resource_uri: String,
}

#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Background {
    context: String,
}

#[derive(Deserialize, JsonSchema)]
struct Question {
    message: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Account {
    username: String,
    email: String,
}

fn embedded(uri: &str) -> ContentBlock {
    ContentBlock::resource(ResourceContents::text("Embedded text.", uri).with_mime_type("text/plain"))
}

fn with_request(content: ContentBlock) -> Result<Vec<PromptMessage>> {
    Ok(vec![PromptMessage::new(Role::User, content), PromptMessage::new_text(Role::User, "Look at that.")])
}

pub fn add_to(mount: Mount<State>) -> Mount<State> {
    let prompts = [
        Prompt::new("test_simple_prompt", |_, _: Nothing, _| async { Ok("A plain prompt.".to_owned()) }),
        Prompt::new("test_prompt_with_arguments", |_, two: Two, _| async move {
            Ok(format!("{} and {}", two.arg1, two.arg2))
        }),
        Prompt::new("test_prompt_with_embedded_resource", |_, embed: Embed, _| async move {
            with_request(embedded(&embed.resource_uri))
        }),
        Prompt::new("test_prompt_with_image", |_, _: Nothing, _| async { with_request(image(PNG, "image/png")) }),
        Prompt::new("test_input_required_result_prompt", |_, _: Nothing, call: Call| async move {
            Ok(call.ask::<Background>("About what?").await?.context("declined")?.context)
        }),
    ];
    let resources = [
        Resource::new("text", "test://static-text", |_, _: Nothing, _| async { Ok("Fixed text.".to_owned()) })
            .mime_type("text/plain"),
        Resource::new("binary", "test://static-binary", |_, _: Nothing, _| async { Ok(PNG.to_vec()) })
            .mime_type("image/png"),
        Resource::new("data", "test://template/{id}/data", |_, id: Id, _| async move {
            Ok(json!({ "id": id.id }).to_string())
        }),
    ];
    let mount = prompts.into_iter().fold(mount, |mount, prompt| mount.with(prompt.description("A fixture.")));
    let mount = resources.into_iter().fold(mount, |mount, resource| mount.with(resource.description("A fixture.")));
    mount.with(State::content_tools())
}

#[tool_router(router = content_tools)]
impl State {
    /// Gives text.
    #[tool]
    fn test_simple_text(&self) -> String {
        "Plain text.".into()
    }

    /// Gives an image.
    #[tool]
    fn test_image_content(&self) -> ContentBlock {
        image(PNG, "image/png")
    }

    /// Gives a sound.
    #[tool]
    fn test_audio_content(&self) -> ContentBlock {
        audio(b"RIFF\x04\0\0\0WAVE", "audio/wav")
    }

    /// Gives a resource.
    #[tool]
    fn test_embedded_resource(&self) -> ContentBlock {
        embedded("test://embedded-resource")
    }

    /// Gives one of each.
    #[tool]
    fn test_multiple_content_types(&self) -> CallToolResult {
        CallToolResult::success(vec![
            ContentBlock::text("Three kinds:"),
            image(PNG, "image/png"),
            embedded("test://mixed"),
        ])
    }

    /// Fails.
    #[tool]
    fn test_error_handling(&self) -> Result<String> {
        bail!("It failed, as it should.")
    }

    /// Reports progress.
    #[tool]
    async fn test_tool_with_progress(&self, call: Call) -> String {
        for done in [0, 50, 100] {
            call.progress(done, 100, "working").await;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        "Done.".into()
    }

    /// Asks for an account.
    #[tool]
    async fn test_elicitation(&self, Parameters(question): Parameters<Question>, call: Call) -> Result<String> {
        Ok(json!(call.ask::<Account>(&question.message).await?).to_string())
    }

    /// Asks for a yes.
    #[tool]
    async fn test_streaming_elicitation(&self, call: Call) -> Result<String> {
        Ok(call.confirm("Go on?").await?.to_string())
    }
}
