// A STAND-IN for a language model, so that the example needs no key. It obeys two phrases in a prompt.

/** @type {(prompt: string, article: import("./articles.js").Article | null) => string} */
export function complete(prompt, article) {
  if (!article) return "I found nothing on that. A person will get back to you.";
  const steps = /steps .* in full/i.test(prompt) ? article.steps : "You can do that in the app.";
  return /name the article/i.test(prompt) ? `${steps} (From "${article.title}".)` : steps;
}
