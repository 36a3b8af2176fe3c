"""What a user keeps: pins on boards, saved searches, conversations and the open desk."""
