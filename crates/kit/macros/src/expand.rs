//! Writes the code for a route.
//!
//! `pub async fn add(a: i64) -> i64 { .. }` becomes `pub fn add() -> kit::Definition`. Inside that
//! stand the original function, a struct of its arguments, and a closure that joins the two.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Ident, ItemFn, Lit, Meta, Result, ReturnType, Type, Visibility};

use crate::attribute::{Attribute, Kind};
use crate::parameter::Parameter;

pub fn route(kind: Kind, attribute: TokenStream, item: TokenStream) -> TokenStream {
    let function: ItemFn = match syn::parse2(item) {
        Ok(function) => function,
        Err(error) => return error.into_compile_error(),
    };
    let (visibility, name) = (function.vis.clone(), function.sig.ident.clone());
    let body = Attribute::parse(kind, attribute).and_then(|attribute| definition(kind, attribute, function.clone()));
    // After a mistake the name still exists, so that the line which mounts it adds no second error.
    let body = body.unwrap_or_else(Error::into_compile_error);
    let for_both = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc") || attribute.path().is_ident("allow"));
    let signature = quote_spanned!(name.span()=> #visibility fn #name() -> ::kit::Definition);
    quote!(#(#for_both)* #signature { #body })
}

fn definition(kind: Kind, attribute: Attribute, mut function: ItemFn) -> Result<TokenStream> {
    if !function.sig.generics.params.is_empty() {
        return Err(Error::new_spanned(&function.sig.generics, format!("a {} cannot be generic", kind.as_str())));
    }
    let parameters = function.sig.inputs.iter_mut().map(Parameter::take_from).collect::<Result<Vec<_>>>()?;
    let description = if attribute.has_description { None } else { doc_comment(&function)? }.into_iter();
    function.attrs.retain(|attribute| !attribute.path().is_ident("doc"));
    function.vis = Visibility::Inherited;

    let (arguments, source) = (arguments_struct(&parameters), source(&function, &parameters));
    let constructor = constructor(kind, &attribute, &function, &parameters);
    let needs = parameters.iter().filter_map(|parameter| match parameter {
        Parameter::Shared(of_type) => Some(of_type),
        _ => None,
    });
    let Attribute { options, calls, .. } = attribute;
    let configure = (!options.is_empty()).then(|| quote!(.configure(|options| { #options })));
    Ok(quote! {
        #arguments
        #[allow(clippy::too_many_arguments)]
        #function
        static __SOURCE: ::kit::expansion::Source = #source;
        ::kit::expansion::inventory::submit!(&__SOURCE);
        #constructor #(.description(#description))* #calls #(.needs::<#needs>())* #configure .source(&__SOURCE)
    })
}

fn arguments_struct(parameters: &[Parameter]) -> TokenStream {
    let (mut assertions, mut fields) = (TokenStream::new(), TokenStream::new());
    for parameter in parameters {
        let Parameter::Argument { name, of_type, attributes } = parameter else { continue };
        let mentions = |owner: &str, words: &[&str]| {
            attributes.iter().filter(|attribute| attribute.path().is_ident(owner)).any(|attribute| {
                let Meta::List(list) = &attribute.meta else { return false };
                list.tokens.clone().into_iter().any(|token| words.contains(&token.to_string().as_str()))
            })
        };
        // With these attributes, another type or function does the work.
        if !mentions("serde", &["with", "deserialize_with", "skip"]) {
            assertions.extend(quote_spanned!(of_type.span()=> ::kit::expansion::assert_readable::<#of_type>();));
        }
        if !mentions("serde", &["with", "skip"]) && !mentions("schemars", &["with", "schema_with", "skip"]) {
            assertions.extend(quote_spanned!(of_type.span()=> ::kit::expansion::assert_described::<#of_type>();));
        }
        // An underscore only tells Rust that the parameter is unused.
        let unused = name.to_string().strip_prefix('_').filter(|_| !mentions("serde", &["rename"])).map(String::from);
        let rename = unused.map(|name| quote!(#[serde(rename = #name)]));
        fields.extend(quote!(#(#attributes)* #rename #name: #of_type,));
    }
    quote! {
        const _: () = { #assertions };
        #[derive(::kit::expansion::serde::Deserialize, ::kit::expansion::schemars::JsonSchema)]
        #[serde(crate = "::kit::expansion::serde")]
        #[schemars(crate = "::kit::expansion::schemars", rename = "Arguments")]
        struct __Arguments { #fields }
    }
}

/// The call of `Definition::tool`, `prompt` or `resource`.
fn constructor(kind: Kind, attribute: &Attribute, function: &ItemFn, parameters: &[Parameter]) -> TokenStream {
    let function_name = &function.sig.ident;
    let name = attribute.name.as_ref().map_or(function_name.unraw().to_string(), |name| name.value());
    let particulars = match &attribute.address {
        Some(address) => quote!(#address,),
        None if kind == Kind::Prompt => quote!(),
        None => {
            let hints = attribute.hints.iter().map(|(key, holds)| quote!(#key: ::core::option::Option::Some(#holds)));
            quote!({ #[allow(clippy::needless_update)] ::kit::expansion::Hints { #(#hints,)* ..::core::default::Default::default() } },)
        }
    };

    let local = |name: &str| Ident::new(name, Span::mixed_site());
    let (arguments, invocation) = (local("_arguments"), local("_invocation"));
    let (mut fetches, mut values) = (TokenStream::new(), Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        values.push(match parameter {
            Parameter::Argument { name, .. } => quote!(#arguments.#name),
            Parameter::Shared(of_type) => {
                let value = local(&format!("shared_{index}"));
                fetches.extend(quote_spanned!(of_type.span()=> let #value = #invocation.shared::<#of_type>().await?;));
                quote!(&*#value)
            }
            Parameter::Call { by_reference: true } => quote!(&#invocation.into_call()),
            Parameter::Call { by_reference: false } => quote!(#invocation.into_call()),
        });
    }
    let wait = function.sig.asyncness.map(|_| quote!(.await));

    // An error about the result then points at the return type.
    let span = match &function.sig.output {
        ReturnType::Type(_, returned) => last_token_span(returned),
        ReturnType::Default => function_name.span(),
    };
    let (constructor, output) = (Ident::new(kind.as_str(), span), Ident::new("__output", span));
    let call = quote_spanned!(span=> let #output = ::kit::expansion::Returned(#function_name(#(#values),*) #wait););
    let conversion = quote_spanned!(span=> #output.into_result());
    let closure = quote!(|#arguments: __Arguments, #invocation: ::kit::expansion::Invocation| async move {
        #[allow(unused_imports)]
        use ::kit::expansion::Infallible as _;
        #fetches
        #call
        #conversion
    });
    quote_spanned!(span=> ::kit::Definition::#constructor(#name, #particulars #closure))
}

/// The span of the innermost name, as of `Order` in `Result<Order>`.
fn last_token_span(of_type: &Type) -> Span {
    let names = of_type.to_token_stream().into_iter().filter(|token| matches!(token, TokenTree::Ident(_)));
    names.last().map_or(of_type.span(), |name| name.span())
}

fn source(function: &ItemFn, parameters: &[Parameter]) -> TokenStream {
    let (name, blocks) = (function.sig.ident.to_string(), function.sig.asyncness.is_none());
    let takes_call = parameters.iter().any(|parameter| matches!(parameter, Parameter::Call { .. }));
    let variables = variable_names(function.block.to_token_stream());
    quote!(::kit::expansion::Source {
        package: ::core::env!("CARGO_PKG_NAME"),
        module: ::core::module_path!(),
        function: #name,
        file: ::core::file!(),
        blocks: #blocks,
        takes_call: #takes_call,
        variables: &[#(#variables),*],
    })
}

/// The string literals that are written as environment variables are, such as `"DESK_TOKEN"`.
fn variable_names(tokens: TokenStream) -> Vec<String> {
    let names_in = |token: TokenTree| match token {
        TokenTree::Group(group) => variable_names(group.stream()),
        other => {
            let text = other.to_string();
            let name = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            let is_variable =
                |name: &&str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
            Vec::from_iter(name.filter(is_variable).map(String::from))
        }
    };
    tokens.into_iter().flat_map(names_in).collect()
}

fn doc_comment(function: &ItemFn) -> Result<Option<String>> {
    let mut lines = Vec::new();
    for attribute in function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        let Meta::NameValue(doc) = &attribute.meta else { continue };
        let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) = &doc.value else {
            return Err(Error::new_spanned(&doc.value, "this text cannot be read here. Give it as `description = ..`"));
        };
        let line = line.value();
        lines.push(line.strip_prefix(' ').unwrap_or(&line).trim_end().to_owned());
    }
    Ok(Some(lines.join("\n").trim().to_owned()).filter(|text| !text.is_empty()))
}
