"""What in a chat is evidence for its reply."""

from flowtrust.chat.evidence import Chat
from flowtrust.chat.messages import text_of

__all__ = ["Chat", "text_of"]
