/**
 * Markdown as elements of our own choosing. No string is ever parsed as HTML: tags in a note show as text.
 *
 * Nothing is loaded from an address in a note, and a link leads only to the web or to mail, when it is tapped.
 */

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked"
import { type ComponentChildren, h } from "preact"
import { useMemo } from "preact/hooks"
import { unescaped } from "../model/markup.ts"

/** Parsing holds up the screen, so a longer text shows as it is. */
const PARSED_CHARACTERS_MAX = 60_000
const SAFE_LINK = /^(?:https?:\/\/|mailto:)/i

export function Markdown({ text }: { text: string }) {
  return <div class="prose">{useMemo(() => parsed(text) ?? <p class="verbatim">{text}</p>, [text])}</div>
}

function parsed(text: string): ComponentChildren {
  try {
    return text.length > PARSED_CHARACTERS_MAX ? null : elements(Lexer.lex(text, { gfm: true, breaks: true }))
  } catch {
    return null // Nested deeper than the stack.
  }
}

function elements(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(element)
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, { dir: "auto" }, elements(token.tokens))
    case "paragraph":
      return <p dir="auto">{elements(token.tokens)}</p>
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, elements(token.tokens))
    case "list":
      return token.ordered ? (
        <ol start={token.start || 0}>{elements(token.items)}</ol>
      ) : (
        <ul>{elements(token.items)}</ul>
      )
    case "list_item":
      return (
        <li dir="auto" class={token.task ? "task" : undefined}>
          {elements(token.tokens)}
        </li>
      )
    case "checkbox":
      return token.checked ? "☑ " : "☐ "
    case "table":
      return table(token)
    case "code":
      return <pre>{token.text}</pre>
    case "codespan":
      return <code>{token.text}</code>
    case "link":
    case "image":
      return link(token)
    case "br":
    case "hr":
      return h(token.type, null)
    case "space":
      return null
    case "text":
      return token.tokens ? elements(token.tokens) : unescaped(token.text)
    case "escape":
      return token.text
    default:
      return <span class="verbatim">{token.raw}</span>
  }
}

function link(token: Tokens.Link | Tokens.Image): ComponentChildren {
  if (!SAFE_LINK.test(token.href)) return token.raw
  const isBare = !token.raw.endsWith(")") && !token.raw.endsWith("]")
  return (
    <a
      href={isBare ? token.href : unescaped(token.href)}
      target="_blank"
      rel="noopener noreferrer"
      data-address={token.text && token.text !== token.href ? token.href : undefined}
    >
      {isBare ? token.text : token.text ? elements(token.tokens) : token.href}
    </a>
  )
}

function table({ header, rows }: Tokens.Table): ComponentChildren {
  const row = (tag: string, cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(tag, null, elements(cell.tokens)))}</tr>
  )
  return (
    <table>
      <thead>{row("th", header)}</thead>
      <tbody>{rows.map((cells) => row("td", cells))}</tbody>
    </table>
  )
}
