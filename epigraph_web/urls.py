from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import URLPattern, include, path

from epigraph_web import figures, picker, views
from epigraph_web.accounts import views as accounts
from epigraph_web.api import api
from epigraph_web.jobs import hub, results, starting
from epigraph_web.jobs import views as jobs
from epigraph_web.library import folders, locus, references, samples, selection, uploads
from epigraph_web.library import views as library
from epigraph_web.projects import views as projects

api_urls = api.urls
for pattern in api_urls[0]:
    assert isinstance(pattern, URLPattern)
    login_not_required(pattern.callback)  # The API asks for its own token.

# The same views serve a result to its owner and to whoever holds its link.
result_files = [
    path("tables/<name>.tsv", results.table),
    path("files/<name>", results.file),
    path("report.html", results.report),
    path("result.zip", results.archive),
    path("figures", results.convert_figures),
]
sign_in = LoginView.as_view(template_name="accounts/sign_in.html", extra_context={"sign_up": settings.OPEN_SIGN_UP})

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.health),
    path("api/", api_urls),
    path("admin/", admin.site.urls),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.password, name="password"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke, name="revoke-token"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<secret>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("sign-up/", accounts.sign_up, name="sign-up"),
    path("library/", library.listing, name="library"),
    path("library/upload/", uploads.page, name="upload"),
    path("library/upload/parts/", uploads.announce, name="announce-upload"),
    path("library/upload/parts/<key>/<int:offset>", uploads.part),
    path("library/folders/", folders.page, name="folders"),
    path("library/upload/sheet/", uploads.sheet, name="upload-sheet"),
    path("library/upload/note/", uploads.note, name="upload-note"),
    path("library/preview/", uploads.preview, name="preview"),
    path("library/samples/", samples.page, name="samples"),
    path("library/locus/", locus.page, name="library-locus"),
    path("library/figures", figures.convert),
    path("library/references/", references.page, name="references"),
    path("library/references/install/", references.install, name="install-references"),
    path("library/references/register/", references.register, name="register-reference"),
    path("library/selected/", selection.page, name="selected"),
    path("library/derive/", library.derive, name="derive"),
    path("library/files/", uploads.add_genome, name="add-genome"),
    path("library/files/<uuid:upload_id>/delete/", library.delete_file, name="delete-file"),
    path("library/<uuid:attribute_id>/", library.detail, name="attribute"),
    path("library/<uuid:attribute_id>/edit/", library.edit, name="edit-attribute"),
    path("library/<uuid:attribute_id>/read/", library.reread, name="reread"),
    path("library/<uuid:attribute_id>/keep/", library.keep_reading, name="keep-reading"),
    path("library/<uuid:attribute_id>/export/", library.export, name="export"),
    path("library/<uuid:attribute_id>/delete/", library.delete, name="delete-attribute"),
    path("library/picks/", picker.search, name="picker"),
    path("new/<kind_name>/", starting.new, name="new"),
    path("jobs/", jobs.listing, name="jobs"),
    path("jobs/add/", jobs.add, name="add-result"),
    path("jobs/<uuid:job_id>/", results.page, name="job"),
    path("jobs/<uuid:job_id>/", include(result_files)),
    path("jobs/<uuid:job_id>/preview/", results.page, {"preview": True}, name="preview-link"),
    path("jobs/<uuid:job_id>/preview/", include(result_files), {"preview": True}),
    path("jobs/<uuid:job_id>/progress/", jobs.progress, name="progress"),
    path("jobs/<uuid:job_id>/edit/", jobs.edit, name="edit-job"),
    path("jobs/<uuid:job_id>/cancel/", jobs.cancel, name="cancel"),
    path("jobs/<uuid:job_id>/delete/", jobs.delete, name="delete-job"),
    path("jobs/<uuid:job_id>/share/", jobs.share, name="share"),
    path("jobs/<uuid:job_id>/follow-up/", starting.follow_up, name="follow-up"),
    path("jobs/<uuid:job_id>/save/", jobs.save_track, name="save-track"),
    path("projects/", projects.listing, name="projects"),
    path("projects/place/", projects.place, name="place"),
    path("projects/<uuid:project_id>/", projects.detail, name="project"),
    path("projects/<uuid:project_id>/edit/", projects.edit, name="edit-project"),
    path("projects/<uuid:project_id>/delete/", projects.delete, name="delete-project"),
    path("projects/<uuid:project_id>/members/", projects.share, name="share-project"),
    path("projects/<uuid:project_id>/members/<username>/remove/", projects.unshare, name="unshare-project"),
    path("shared/<token>/", results.page, name="shared"),
    path("shared/<token>/", include(result_files)),
    path("shared/<token>/hub.txt", hub.hub),
    path("shared/<token>/igv.json", hub.web_session),
    path("shared/<token>/igv.xml", hub.desktop_session),
    path("shared/<token>/chrom.sizes", hub.sizes),
    path("shared/<token>/tracks/<name>", hub.track),
]

handler404 = views.not_found
handler500 = views.server_error
