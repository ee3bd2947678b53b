// The server's API, with each failure put in words for someone who has only this page.

// Failure says what went wrong, and whether the same request may work later.
export class Failure extends Error {
  constructor(message, passing = true) {
    super(message);
    this.passing = passing;
  }
}

// The wait for an answer is this long, and a millisecond more for each character that is sent.
const patience = 30_000;

function explain(status, request, keyRequired) {
  switch (status) {
    case 400:
      if (request?.source === "auto") return new Failure("Choose the language of the text under From.", false);
      return new Failure("The server cannot translate this. Reload the page.", false);
    case 403:
      if (!keyRequired) return new Failure("The server does not translate for pages at this address.", false);
      return new Failure(request.api_key ? "The API key is wrong." : "Enter the API key to translate.", false);
    case 413:
      return new Failure("The text is too long. Translate it in parts.", false);
    case 429:
    case 503:
      return new Failure("The server is busy.");
    default:
      return new Failure("The server has failed.");
  }
}

// call gets a path, or posts a request to it. Aborting the signal cancels it.
export async function call(path, { request, signal = new AbortController().signal, keyRequired } = {}) {
  const late = AbortSignal.timeout(patience + (request?.q.length ?? 0));
  const post = request && {
    method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request),
  };
  let response;
  try {
    response = await fetch(path, { ...post, signal: AbortSignal.any([signal, late]) });
    if (response.ok) return await response.json();
  } catch {
    throw new Failure(late.aborted ? "The server took too long to answer." : "The server cannot be reached.");
  }
  throw explain(response.status, request, keyRequired);
}
