"""The parts of the window that keep things, wired together."""

from desktop.bridge import Bridge
from desktop.keep.collection import Collection
from desktop.keep.conversations import Conversations
from desktop.keep.pinning import Pinning
from desktop.keep.resuming import Resuming
from desktop.keep.searches import SavedSearches
from desktop.search.box import SearchBox
from desktop.workspace import Workspace


class Keeping:
    def __init__(self, bridge: Bridge, box: SearchBox, space: Workspace) -> None:
        self.collection = collection = Collection(bridge)
        self.pinning = Pinning(bridge, collection, space)
        self.searches = SavedSearches(collection, box, space)
        self.conversations = Conversations(bridge, space.ask)
        self.resuming = Resuming(bridge, collection, box, space, self.pinning, self.conversations)
