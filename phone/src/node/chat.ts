/** The requests of the conversation. */

export interface ChatRequests {
  StopAnswer(fields: { id: string }): null
  Decide(fields: { approval: string; is_approved: boolean }): null
}
