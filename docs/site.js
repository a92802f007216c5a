// Things that Sphinx and KaTeX leave undone.

// Sphinx's search splits a query with this, if it is defined. The manual writes `rs.infer` for what
// the reference indexes as `ringspec.infer`, so the prefix is dropped.
function splitQuery(query) {
  return query.replace(/\brs\./g, "").match(/[\p{Letter}\p{Number}_]+/gu) ?? [];
}

// KaTeX follows a function's name, such as ln, with an invisible operator that has no width in
// MathML. TeX puts a thin space on each side of the name, except beside a bracket or an operator.
const FUNCTION_APPLICATION = "\u2061";
const THIN_SPACE = "0.1667em";

function spaceFunctionNames(root) {
  const isOperand = (element) => element && element.localName !== "mo";
  for (const operator of root.querySelectorAll("math mo")) {
    if (operator.textContent !== FUNCTION_APPLICATION) continue;
    const name = operator.previousElementSibling;
    if (isOperand(name?.previousElementSibling)) name.style.marginLeft = THIN_SPACE;
    if (isOperand(operator.nextElementSibling)) operator.setAttribute("rspace", THIN_SPACE);
  }
}

// KaTeX writes TeX's \, and \; as Unicode spaces between elements, where MathML draws no text.
const SPACES = { "\u2009": THIN_SPACE, "\u2005": "0.2222em", "\u2005\u200a": "0.2778em" };

function widenSpaces(root) {
  for (const parent of root.querySelectorAll("math :not(mtext)")) {
    for (const node of [...parent.childNodes]) {
      if (!Object.hasOwn(SPACES, node.nodeValue)) continue;
      const space = document.createElementNS(parent.namespaceURI, "mspace");
      space.setAttribute("width", SPACES[node.nodeValue]);
      node.replaceWith(space);
    }
  }
}

// A search result's excerpt is cut from the page's source, in which formulas are still TeX.
function typesetExcerpts() {
  const htmlToText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const formula of page.querySelectorAll(".math")) {
      renderMathInElement(formula, katex_options);
      formula.querySelectorAll("annotation").forEach((tex) => tex.remove());
      formula.textContent = formula.textContent.replaceAll(FUNCTION_APPLICATION, " ");
    }
    return htmlToText(page.documentElement.outerHTML, anchor);
  };
}

// Only the search page has `Search`. KaTeX has typeset every formula by the time a page has loaded.
document.addEventListener("DOMContentLoaded", () => typeof Search === "object" && typesetExcerpts());
window.addEventListener("load", () => {
  spaceFunctionNames(document);
  widenSpaces(document);
});
